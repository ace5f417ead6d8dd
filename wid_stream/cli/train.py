from pathlib import Path
from typing import Annotated

import typer

from wid_stream.cli.common import Config, Data, note, progress, say, site_from
from wid_stream.errors import UserError


def train(
    corpus: Annotated[Path, typer.Argument(exists=True, help="One folder per writer, or a packed .npz.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the models go.")] = Path("models"),
    only: Annotated[
        list[str] | None, typer.Option(metavar="STAGE", help="Run this stage only. May be repeated.")
    ] = None,
    effort: Annotated[float, typer.Option(min=0, help="Scales how long the networks train.")] = 1.0,
    seed: int = 0,
    data: Data = None,
    config: Config = None,
) -> None:
    """Build the models from ink in any alphabet, and compare them with those in use. It takes hours on one core."""
    from wid_stream.cli.adapt import show_differences
    from wid_stream.lab.training.comparing import ENOUGH_COMPARED, NotComparedError, compare_models
    from wid_stream.plugin.discovery import Plugins

    try:
        from wid_stream.lab.training.recipe import STAGES, Recipe
    except ImportError as error:
        raise UserError(f'training needs {error.name}; in the source folder, run: pip install ".[train]"') from None
    if unknown := set(only or ()) - set(STAGES):
        raise UserError(f"there is no stage {unknown.pop()!r}; choose from {', '.join(STAGES)}")
    site = site_from(data, config)
    if site.settings.models and site.settings.models.resolve() == out.resolve():
        raise UserError(f"the models in {out} are in use, and would be replaced unmeasured; choose another --out")
    recipe = Recipe(corpus, out, only or STAGES, seed, effort, progress)
    recipe.run()

    try:
        measured = compare_models(site.plugins, Plugins(out), recipe.compared, site.policy)
    except NotComparedError as cause:
        note(f"warning: the new models were not compared with those in use: {cause}")
    else:
        say(f"The models in use and the new ones, on {len(recipe.compared)} writers that were kept out of training:")
        show_differences(measured, as_json=False)
        if loss := measured.sure_loss():
            raise UserError(f"the models in {out} are worse than those in use, by {loss.measure!r}; do not use them")
        if harm := measured.harm():
            note(f"warning: {harm.measure!r} is higher with the new models, though that may be chance")
        if len(recipe.compared) < ENOUGH_COMPARED:
            note("warning: so few writers cannot show that the new models are no worse; `wid-stream adapt` is safer")
    say(f'the models are in {out}; to use them, set models = "{out.resolve()}"')
