from pathlib import Path
from typing import Annotated

import typer

from wid_stream.cli.common import Data, progress, say
from wid_stream.errors import UserError


def train(
    corpus: Annotated[
        Path, typer.Argument(exists=True, help="One folder per writer, with a .txt beside each file; or a packed .npz.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the models go.")] = Path("models"),
    only: Annotated[
        list[str] | None, typer.Option(metavar="STAGE", help="Run this stage only. May be repeated.")
    ] = None,
    effort: Annotated[float, typer.Option(min=0, help="Scales how long the networks train.")] = 1.0,
    seed: int = 0,
    data: Data = None,
) -> None:
    """Build the models from labelled ink in any alphabet. It takes a few hours on one core."""
    try:
        from wid_stream.lab.training.recipe import STAGES, Recipe
    except ImportError as error:
        raise UserError(f'training needs {error.name}; in the source folder, run: pip install ".[train]"') from None
    if unknown := set(only or ()) - set(STAGES):
        raise UserError(f"there is no stage {unknown.pop()!r}; choose from {', '.join(STAGES)}")
    Recipe(corpus, out, seed, effort, progress).run(only or STAGES)
    say(f'the models are in {out}; to use them, set models = "{out.resolve()}"')
