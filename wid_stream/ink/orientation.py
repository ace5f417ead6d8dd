"""The eight ways that a tablet can lie: four quarter turns, each with y running down or up."""

from wid_stream.arrays import Points

ORIENTATIONS = tuple((turn, mirrored) for mirrored in (False, True) for turn in (1 + 0j, 1j, -1 + 0j, -1j))


def turned(points: Points, orientation: int) -> Points:
    turn, mirrored = ORIENTATIONS[orientation]
    return (points.conj() if mirrored else points) * turn


def righted(points: Points, orientation: int) -> Points:
    """Undo `turned`."""
    turn, mirrored = ORIENTATIONS[orientation]
    points = points * turn.conjugate()
    return points.conj() if mirrored else points


def combined(first: int, then: int) -> int:
    """The orientation of ink that was turned by `first`, and after that by `then`."""
    (turn, mirrored), (next_turn, next_mirrored) = ORIENTATIONS[first], ORIENTATIONS[then]
    return ORIENTATIONS.index(((turn.conjugate() if next_mirrored else turn) * next_turn, mirrored != next_mirrored))
