"""The states of a watch, and every way to get from one to another."""

from enum import Enum, StrEnum, auto


class WatchState(StrEnum):
    """What a watch says of the claimed writer."""

    WATCHED = "watched"  # nothing speaks against them, but too little speaks for them
    CONFIRMED = "confirmed"  # most of the ink is verified
    MISMATCHED = "mismatched"  # another hand is writing: an episode is open


class Trigger(Enum):
    """What can change a watch's state."""

    INK_VERIFIED = auto()
    INK_UNVERIFIED = auto()
    OTHER_HAND = auto()
    RIGHT_HAND_RETURNED = auto()
    DISMISSED = auto()
    SPOT_CHECK_MATCHED = auto()


TRANSITIONS: dict[WatchState, dict[Trigger, WatchState]] = {
    WatchState.WATCHED: {
        Trigger.INK_VERIFIED: WatchState.CONFIRMED,
        Trigger.OTHER_HAND: WatchState.MISMATCHED,
    },
    WatchState.CONFIRMED: {
        Trigger.INK_UNVERIFIED: WatchState.WATCHED,
        Trigger.OTHER_HAND: WatchState.MISMATCHED,
    },
    # An episode never ends in `confirmed`: the ink has to earn that again.
    WatchState.MISMATCHED: {
        Trigger.RIGHT_HAND_RETURNED: WatchState.WATCHED,
        Trigger.DISMISSED: WatchState.WATCHED,
        Trigger.SPOT_CHECK_MATCHED: WatchState.WATCHED,
    },
}


def after(state: WatchState, trigger: Trigger) -> WatchState:
    """The next state. A trigger that the table does not list for this state changes nothing."""
    return TRANSITIONS[state].get(trigger, state)
