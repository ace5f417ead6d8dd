"""The report's plots."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wid_stream.lab.evaluation.shares import Share
from wid_stream.lab.evaluation.study import Results
from wid_stream.lab.methods.bench import Contest
from wid_thesis.shapes import FEATURES, POINTS

SHOWN_PROTOTYPES = 6
DET_RANGE, DET_TICKS = (0.05, 95), (0.1, 1, 5, 20, 50, 80)  # percent
STYLE: dict[Any, object] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def accuracy(results: Results) -> Figure:
    figure, (axes,) = _figure("characters", "true writer ranked first, %")
    for number, each in enumerate(results.matchers):
        _curve(axes, results.lengths, list(each.top1.values()), number, each.matcher)
    axes.set_xscale("log")
    axes.set_xticks(results.lengths, map(str, results.lengths))
    axes.minorticks_off()
    return _with_legend(figure)


def rank_curve(results: Results) -> Figure:
    lengths = sorted({results.lengths[0], results.lengths[-1]})
    figure, panels = _figure("rank", "true writer at this rank or better, %", len(lengths))
    for axes, length in zip(panels, lengths, strict=True):
        ranks = range(1, len(results.matchers[0].ranks[length]) + 1)
        for number, each in enumerate(results.matchers):
            _curve(axes, ranks, each.ranks[length], number, each.matcher)
        axes.set(title=f"{length} characters", xticks=ranks)
    return _with_legend(figure)


def tradeoff(results: Results) -> Figure:
    figure, (axes,) = _figure("strangers named, %", "enrolled writers rightly named, %")
    for number, each in enumerate(results.matchers):
        rates = [point.strangers_named.percent for point in each.tradeoff]
        _curve(axes, rates, [point.named for point in each.tradeoff], number, each.matcher)
    axes.set_xscale("symlog", linthresh=1)
    ticks = (0, 0.5, 1, 2, 5, 10, 20, 50)
    axes.set_xticks(ticks, map(str, ticks))
    axes.minorticks_off()
    axes.set(title=f"{results.lengths[-1]} characters", xlim=(-0.05, 60))
    return _with_legend(figure)


def detection_errors(results: Results) -> Figure:
    """The DET plot of Martin and others (1997). Its axes are normal deviates, on which such curves run straight."""
    deviates = np.vectorize(lambda percent: NormalDist().inv_cdf(np.clip(percent, *DET_RANGE) / 100))
    lengths = sorted({results.lengths[0], results.lengths[-1]})
    figure, panels = _figure("false claims accepted, %", "true claims rejected, %", len(lengths))
    for axes, length in zip(panels, lengths, strict=True):
        for number, each in enumerate(results.matchers):
            points = each.verification[length].det
            accepted = deviates([point.false_acceptances for point in points])
            rejected = deviates([point.false_rejections for point in points])
            axes.plot(accepted, rejected, "o-", color=f"C{number}", markersize=4, label=each.matcher, clip_on=False)
        axes.set_xticks(deviates(DET_TICKS), map(str, DET_TICKS))
        axes.set_yticks(deviates(DET_TICKS), map(str, DET_TICKS))
        axes.set(title=f"{length} characters", xlim=deviates(DET_RANGE), ylim=deviates(DET_RANGE))
    return _with_legend(figure)


def calibration(results: Results) -> Figure:
    figure, (axes,) = _figure("probability stated for the first candidate, %", "right, %")
    axes.plot([0, 100], [0, 100], ":", color="grey", label="ideal")
    for number, each in enumerate(results.matchers):
        if bands := each.calibration:
            _curve(axes, [band.stated_percent for band in bands], [band.right for band in bands], number, each.matcher)
    return _with_legend(figure)


def letter_ranking(results: Results) -> Figure:
    figure, (axes,) = _figure("letter", "true writer ranked first, %")
    percent, low, high = _columns(list(results.letters.values()))
    axes.bar(range(len(percent)), percent, yerr=[percent - low, high - percent], ecolor="grey")
    axes.set_xticks(range(len(percent)), list(results.letters))
    return figure


def prototypes(contest: Contest) -> Figure:
    """The shapes that these writers use most, each with a dot where it starts."""
    variant, usage = contest.variant, contest.profiles[..., :-1].sum(axis=0)
    figure = Figure(figsize=(max(0.42 * len(usage), 3), 0.42 * SHOWN_PROTOTYPES + 0.4), layout="constrained")
    axes = figure.subplots()
    for column, own in enumerate(variant.prototypes):
        for row, shape in enumerate(own.centres[np.argsort(-usage[column])[:SHOWN_PROTOTYPES]]):
            x, y, *_, down = shape.reshape(POINTS, FEATURES).T
            scale = 0.38 / max(np.abs([x, y]).max(), 1e-6)
            x, y = column + scale * x, row + scale * y
            axes.plot(x, y, ":", color="grey", linewidth=0.6)
            axes.plot(np.where(down > 0.5, x, np.nan), y, color="C0", linewidth=1.2)
            axes.plot(x[0], y[0], ".", color="C3", markersize=3)
    axes.set_xticks(range(len(usage)), list(variant.alphabet))
    axes.set(yticks=[], aspect="equal", xlim=(-0.6, len(usage) - 0.4), ylim=(SHOWN_PROTOTYPES - 0.4, -0.6))
    axes.tick_params(labeltop=True, labelbottom=False, length=0)
    axes.spines[:].set_visible(False)
    return figure


def _figure(across: str, up: str, count: int = 1) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    panels = [figure.add_subplot(1, count, place + 1, xlabel=across) for place in range(count)]
    panels[0].set_ylabel(up)
    for axes in panels:
        axes.grid(axis="y", alpha=0.3)
    return figure, panels


def _columns(shares: Sequence[Share]) -> np.ndarray:
    return np.reshape([(share.percent, share.low, share.high) for share in shares], (-1, 3)).T


def _curve(axes: Axes, places: Sequence[float], shares: Sequence[Share], number: int, label: str) -> None:
    percent, low, high = _columns(shares)
    axes.errorbar(
        places, percent, [percent - low, high - percent], fmt="none", ecolor=f"C{number}", alpha=0.4, capsize=2
    )
    axes.plot(places, percent, "o-", color=f"C{number}", markersize=4, label=label)


def _with_legend(figure: Figure) -> Figure:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    return figure
