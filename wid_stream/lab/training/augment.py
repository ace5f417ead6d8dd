"""Changes to the shape of training ink: small ones make another day, and large ones another hand."""

import numpy as np
from numpy.random import Generator

from wid_stream.ink.size import vertical_runs, writing_size
from wid_stream.ink.trace import Trace
from wid_stream.lab.training.capture import points_per_size, stroke_ends


def reshaped(trace: Trace, slant: float, stretch: float) -> Trace:
    x, y = trace.points.real, trace.points.imag
    return trace.moved(stretch * x - slant * y + 1j * y)


def wavering(trace: Trace, random: Generator, strength: float) -> Trace:
    """A smooth warp, about a letter wide, so that no letter is seen twice in the same shape."""
    points = trace.points
    x, y = points.real.astype(np.float32), points.imag.astype(np.float32)
    a, b, c, d = random.normal(0, 1.3, 4).tolist()
    p, q = random.uniform(0, 2 * np.pi, 2).tolist()
    return trace.moved(points + strength * (np.sin(a * x + b * y + p) + 1j * np.sin(c * x + d * y + q)))


def looped(trace: Trace, lead: float) -> Trace:
    """The sideways movement runs ahead of the vertical one by `lead` sizes of ink, which opens or closes loops."""
    index = np.arange(len(trace.points))
    ahead = np.clip(index + lead * points_per_size(trace), *stroke_ends(trace))
    return trace.moved(np.interp(ahead, index, trace.points.real) + 1j * trace.points.imag)


def placed(trace: Trace, random: Generator, tilt: float, size: float) -> Trace:
    """Turned and scaled at random: `tilt` in degrees and `size` in log units are standard deviations."""
    return trace.moved(trace.points * np.exp(random.normal(0, size) + 1j * np.radians(random.normal(0, tilt))))


def on_another_day(trace: Trace, random: Generator, drift: float) -> Trace:
    """The same hand, a little changed. A `drift` of 1 is an ordinary change."""
    trace = wavering(looped(trace, random.normal(0, 0.035 * drift)), random, 0.05 * drift)
    trace = reshaped(trace, random.normal(0, 0.075 * drift), random.lognormal(0, 0.11 * drift))
    return placed(trace, random, tilt=1.5 * drift, size=0)


def sized_alone(trace: Trace, fewest_runs: int, least: float) -> Trace:
    """Scaled by its own size, as the first ink of a turn is."""
    runs = vertical_runs(trace)
    return trace.moved(trace.points / max(writing_size(runs), least)) if len(runs) >= fewest_runs else trace


def on_another_device(trace: Trace, random: Generator) -> Trace:
    """Another sampling rate, filter, noise and grid: the mild changes on which the recognizer trains."""
    thin, smooth, noisy, coarse = random.random(4) < (0.4, 0.25, 0.3, 0.2)
    if thin:
        per_size = len(trace.points) / max(float(trace.lengths().sum()), 1.0)
        trace = _thinned(trace, max(1, round(per_size / random.uniform(3.5, 9))), random)
    points = trace.points
    if smooth:
        steps = trace.steps()
        bend = np.zeros_like(points)
        bend[:-1] = steps[1:] - steps[:-1]
        bend[trace.bounds[:-1]] = bend[trace.bounds[1:] - 1] = 0
        points = points + bend * random.uniform(0.1, 0.25)
    if noisy:
        points = points + random.normal(0, random.uniform(0.003, 0.02), 2 * len(points)).view(complex)
    if coarse:
        grid = random.uniform(0.02, 0.08)
        points = (points / grid).round() * grid
    return trace.moved(points)


def _thinned(trace: Trace, every: int, random: Generator) -> Trace:
    kept = np.zeros(len(trace.points), dtype=bool)
    kept[random.integers(every) :: every] = True
    kept[trace.bounds[:-1]] = True
    if random.random() < 0.5:
        kept[trace.bounds[1:] - 1] = True
    return Trace(trace.points[kept], np.r_[0, kept.cumsum()][trace.bounds])
