from typing import TYPE_CHECKING, Annotated

import typer

from wid_stream.cli.common import AsJson, Config, Data, DryRun, note, open_site, say, say_json, table

if TYPE_CHECKING:
    from wid_stream.lab.outcomes import Differences


def adapt(
    undo: Annotated[bool, typer.Option("--undo", help="Go back to the installed models.")] = False,
    network: Annotated[bool, typer.Option(help="Also try training the network on, which takes minutes.")] = True,
    dry_run: DryRun = False,
    as_json: AsJson = False,
    data: Data = None,
    config: Config = None,
) -> None:
    """Adapt the models to the enrolled ink, if that names more writers and no more strangers."""
    from wid_stream.lab.adaptation.adapting import propose
    from wid_stream.writers import adapted

    if undo and dry_run:
        raise typer.BadParameter("--dry-run does not go with --undo")
    site, tell = open_site(data, config), note if as_json else say
    if undo:
        tell("The installed models are in use again." if adapted.undo(site) else "The models are not adapted.")
        return
    proposal = propose(site, network)
    for each in proposal.notes:
        note(each)
    for attempt in proposal.attempts:
        tell(f"Adapting the {attempt.name}, measured on {proposal.writers} writers, each while kept out:")
        show_differences(attempt.measured, as_json, adapted=attempt.name)
    if proposal.models and not dry_run:
        adapted.switch_to(site, proposal.models)
    if as_json:
        say_json({"switched": bool(proposal.models) and not dry_run, "declined": proposal.declined})
    if not proposal.models:
        tell(f"Nothing was changed: {proposal.declined}.")
    elif dry_run:
        tell(f"Adapting the {proposal.models.description} would help. Nothing was changed.")
    else:
        tell(f"The adapted {proposal.models.description} are in use. `wid-stream adapt --undo` goes back.")


def show_differences(measured: Differences, as_json: bool, **labels: str) -> None:
    """In percent, each with its 95% interval."""
    from msgspec import to_builtins

    if as_json:
        for each in measured:
            say_json(labels | to_builtins(each._asdict()))
        return
    rows = [
        (each.measure, each.before, each.after, f"{each.change:+.1f} ({each.low:+.1f} to {each.high:+.1f})")
        for each in measured
    ]
    table(("percent (95% interval)", "before", "after", "change"), rows)
