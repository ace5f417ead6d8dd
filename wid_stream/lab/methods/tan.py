"""The experiments of Tan's thesis and of the ICPR paper, each beside its published figure."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from wid_stream.lab.evaluation.shares import Cell, Share, Table
from wid_stream.lab.methods.bench import Bench, Contest
from wid_stream.lab.methods.characters import Characters
from wid_stream.lab.methods.options import Options
from wid_stream.lab.methods.workshop import Workshop

# The thesis gives no scale, so ours stands: letters within ±1. Chapter 3 has no AIC, but without one
# every difference between variants drowns in the letters that a short page lacks.
PUBLISHED = Options(prototypes=10, beta=0.01, features="plain", prior=False)
LENGTHS = (10, 20, 40, 80, 120, 160, 240, 320)
# The thesis's Table 10, on English.
ENGLISH = {
    "d": 22.45,
    "a": 20.81,
    "n": 17.0,
    "r": 17.0,
    "o": 16.5,
    "s": 14.5,
    "t": 14.0,
    "g": 13.66,
    "k": 11.88,
    "y": 11.76,
    "e": 11.0,
    "i": 11.0,
    "p": 9.33,
    "h": 8.63,
    "f": 7.94,
    "b": 7.79,
    "l": 7.54,
    "m": 6.45,
    "u": 6.03,
    "v": 5.81,
    "w": 5.44,
    "c": 4.64,
}

Row = tuple[str, Cell, dict[str, Any]]  # a label, the published figure, and the options that change

COMPARISONS: dict[str, list[Row]] = {
    "Kernels": [
        ("exponential", 99.2, {}),
        ("Gaussian", 97.5, {"kernel": "gaussian"}),
        ("inverse", 96.7, {"kernel": "inverse"}),
        ("hard", 96.7, {"kernel": "hard"}),
        ("exponential, Mahalanobis", 99.2, {"metric": "mahalanobis"}),
        ("exponential, β = 0.01", None, {"beta": 0.01}),
        ("exponential, β = 1", None, {"beta": 1.0}),
    ],
    "Distances": [
        ("chi-square, as printed", 99.2, {"aic": "none"}),
        ("weighted Euclidean, as printed", 98.3, {"distance": "euclidean", "aic": "shares"}),
        ("Kullback-Leibler, as printed", 91.7, {"distance": "kl", "aic": "none"}),
        ("chi-square, geometric AIC", None, {}),
        ("Euclidean, geometric AIC", None, {"distance": "euclidean"}),
        ("Kullback-Leibler, geometric AIC", None, {"distance": "kl"}),
    ],
    "Alphabet knowledge and AIC": [
        ("no alphabet, 260 prototypes", 66.0, {"alphabet": False, "prototypes": 260}),
        ("no AIC", 73.5, {"aic": "none"}),
        ("step", 76.5, {"aic": "step"}),
        ("geometric", 86.5, {"aic": "geometric"}),
        ("sigmoid", 87.0, {"aic": "sigmoid"}),
    ],
    "Prototypes": [
        *(
            (f"{count} a letter", "best" if 10 <= count <= 30 else "worse", {"prototypes": count})
            for count in (2, 5, 10, 30, 60, 100)
        ),
        ("30, from the enrolled writers", None, {"prototypes": 30, "source": "enrolled"}),
        (
            "10, but 60 for a, d, e, n, r, s and t",
            None,
            {"prototypes": 10, "per_letter": tuple((letter, 60) for letter in "adenrst")},
        ),
        ("60, unweighted features", None, {"prototypes": 60, "features": "plain"}),
    ],
    "Open proposals": [
        ("none of them", None, {}),
        ("a sigmoid for each side", None, {"aic": "two-sided"}),
        ("letter weights for each writer", None, {"writer_weights": True}),
        ("the 10 commonest bigrams apart", None, {"bigrams": 10}),
        ("the 40 commonest bigrams apart", None, {"bigrams": 40}),
    ],
}


class Column(NamedTuple):
    title: str
    options: Options
    contest: Callable[[Options], Contest]

    def top1(self, **changes: Any) -> Share:
        return self.contest(self.options.but(**changes)).top1


def experiments(workshop: Workshop, bench: Bench) -> list[Callable[[], Table]]:
    """Each is run with the published settings and with the shipped ones."""

    def on(own: Bench) -> Callable[[Options], Contest]:
        def source() -> Characters:
            return own.enrolled

        return cache(lambda options: Contest(own, workshop.variant("thesis", options, source)))

    one, every = on(bench.with_one_reference()), on(bench)
    columns = [
        Column("published settings, one page", PUBLISHED, one),
        Column("shipped settings, one page", Options(), one),
        Column("shipped settings, all pages", Options(), every),
    ]
    return [
        *(partial(_comparison, *each, columns) for each in COMPARISONS.items()),
        *(partial(experiment, columns) for experiment in (_text_length, _letter_ranking, _subsets)),
    ]


def _table(title: str, subject: str, columns: Sequence[Column], rows: list[list[Cell]], note: str = "") -> Table:
    return Table(title, [subject, "published", *(column.title for column in columns)], rows, note)


def _comparison(title: str, rows: Sequence[Row], columns: Sequence[Column]) -> Table:
    found: list[list[Cell]] = [
        [label, published, *(column.top1(**changes) for column in columns)] for label, published, changes in rows
    ]
    return _table(title, "variant", columns, found)


def _text_length(columns: Sequence[Column]) -> Table:
    shares = [column.contest(column.options).by_length(LENGTHS) for column in columns]
    rows: list[list[Cell]] = [
        [length, "enough" if length == 160 else None, *own] for length, *own in zip(LENGTHS, *shares, strict=True)
    ]
    return _table("Text length", "letters", columns, rows, "Ten runs of random deletion from all of a writer's probes.")


def _letter_ranking(columns: Sequence[Column]) -> Table:
    powers = [{each.letter: each.top1 for each in own.contest(own.options).letter_powers} for own in columns]
    rows: list[list[Cell]] = [
        [letter, ENGLISH.get(letter), *(own.get(letter) for own in powers)] for letter in powers[0]
    ]
    return _table("Letter ranking", "letter", columns, rows, "Each letter alone, where both documents have it.")


def _subsets(columns: Sequence[Column]) -> Table:
    orders = ["".join(each.letter for each in own.contest(own.options).letter_powers) for own in columns]
    rows: list[list[Cell]] = [["every letter", None, *(column.top1() for column in columns)]]
    for count in (4, 8, 12):
        for label, published, part in (("worst", "level", slice(-count)), ("best", "falls", slice(count, None))):
            shares = (
                column.top1(only=order[part]) if order[part] else None
                for column, order in zip(columns, orders, strict=True)
            )
            rows.append([f"without the {count} {label}", published, *shares])
    note = "The letters were ranked on these same probes, which flatters the subsets."
    return _table("Subsets of letters", "letters", columns, rows, note)
