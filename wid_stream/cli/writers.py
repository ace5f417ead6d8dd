from pathlib import Path
from typing import Annotated

import typer

from wid_stream.cli.common import AsJson, Config, Data, Yes, counted, group, note, open_site, say, table
from wid_stream.cli.groups import LastDay, expiry_in_words, parse_last_day
from wid_stream.errors import UserError

app = group("See and change who is enrolled. All of this works while the daemon runs.")
Name = Annotated[str, typer.Argument(metavar="WRITER")]


@app.command("list")
def list_(as_json: AsJson = False, data: Data = None, config: Config = None) -> None:
    """List the writers, with how much each has enrolled."""
    from wid_stream.writers.enrolling import quality

    if everyone := open_site(data, config).writers.list():
        rows = [(each.name, each.samples, each.characters, quality(each.characters), each.route) for each in everyone]
        table(("writer", "samples", "characters", "profile", "route"), rows, as_json)
    else:
        note("nobody is enrolled; `wid-stream enroll` adds writers")


@app.command()
def show(writer: Name, as_json: AsJson = False, data: Data = None, config: Config = None) -> None:
    """Show a writer's samples and styles."""
    from wid_stream.wire import iso_time
    from wid_stream.writers.cohorts import last_day
    from wid_stream.writers.enrolling import advice

    details = open_site(data, config).writers.details(writer)
    rows = [
        (each.id, iso_time(each.enrolled_at), each.strokes, each.characters, each.file, each.mark, each.merged_from)
        for each in details.samples
    ]
    table(("sample", "enrolled", "strokes", "characters", "file", "mark", "merged_from"), rows, as_json)
    if not as_json:
        styles = ", ".join(details.styles) or "none"
        say(f"{counted(details.characters, 'character')}: {advice(details.characters)}. Styles: {styles}.")
        say(f"Manners covered: {', '.join(details.manners) or 'none'}.")
        say(f"They will be {expiry_in_words(last_day(details.expires_at))}.")


@app.command()
def expire(writer: Name, last_day: LastDay, data: Data = None, config: Config = None) -> None:
    """Have the daemon erase a writer after a date."""
    from wid_stream.writers import cohorts

    day = parse_last_day(last_day)
    cohorts.keep_writer_through(open_site(data, config), writer, day)
    say(f"{writer} will be {expiry_in_words(day)}")


@app.command()
def rename(writer: Name, new_name: str, data: Data = None, config: Config = None) -> None:
    """Give a writer another name."""
    open_site(data, config).writers.rename(writer, new_name)
    say(f"{writer} is now {new_name}")


@app.command()
def merge(writer: Name, into: str, data: Data = None, config: Config = None) -> None:
    """Move all of WRITER's samples to INTO, who is the same person."""
    likeness = open_site(data, config).writers.merge(writer, into)
    say(f"{writer} is now part of {into}")
    if likeness.same_hand is False:
        note("warning: these look like two different hands; `wid-stream writers show` marks the samples that moved")


@app.command()
def keep_sample(writer: Name, sample: int, data: Data = None, config: Config = None) -> None:
    """Vouch that a sample marked as unlike the others is this writer's."""
    open_site(data, config).writers.keep_sample(writer, sample)
    say(f"kept sample {sample}")


@app.command()
def remove_sample(writer: Name, sample: int, data: Data = None, config: Config = None) -> None:
    """Delete one sample, by the number that `writers show` gives."""
    open_site(data, config).writers.remove_sample(writer, sample)
    say(f"removed sample {sample}")


@app.command()
def export(writer: Name, folder: Path, data: Data = None, config: Config = None) -> None:
    """Write all that is held about a writer into a new folder."""
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty; name a new folder")
    files = open_site(data, config).writers.export(writer)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    say(f"wrote {len(files)} files into {folder}")


@app.command()
def erase(
    writer: Name,
    yes: Yes = False,
    override_hold: Annotated[bool, typer.Option("--override-hold", help="Erase evidence under a hold too.")] = False,
    data: Data = None,
    config: Config = None,
) -> None:
    """Erase a writer's name, ink and evidence for good. No backup brings them back into this store."""
    writers = open_site(data, config).writers
    for warning in writers.erasure_warnings(writer):  # a mistyped name is refused here, before the question
        note(f"warning: {warning}")
    if not yes:
        typer.confirm(f"Erase {writer!r} and all their ink? This cannot be undone.", abort=True, err=True)
    writers.erase(writer, override_hold)
    say(f"erased {writer}")
