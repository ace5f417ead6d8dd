"""The commands, start-up included."""

import json
import re
from collections.abc import Iterator

from rig import save
from simulate_writers import name_of

from speed.ink import long_text
from speed.inputs import Inputs
from speed.journals import SITTING, SITTING_HOURS, seat_plan
from speed.timing import Figure, Run, command, duration


def files(inputs: Inputs) -> Iterator[Figure]:
    pages, scratch = inputs.folder_of_pages(), inputs.scratch
    data, folder, given = ("--data", scratch / "new"), pages[0].parents[1], f"{len(pages)} pages"

    def throughput(what: str, run: Run) -> Figure:
        rate = f"{round(characters / run.cpu, -2):,.0f} characters a CPU second"
        return Figure("Command", what, given, f"{duration(run.wall)} on {run.cpu / run.wall:.1f} cores; {rate}")

    enrolled = command("enroll", "--from", folder, *data)
    characters = sum(map(int, re.findall(r"(\d+) characters in all", enrolled.out)))
    yield throughput("`enroll --from`", enrolled)
    yield throughput("`identify`, many files", command("identify", *pages, *data))
    yield throughput("`inspect`", command("inspect", *pages, *data))
    yield throughput("`search`", command("search", pages[0], "--in", folder, *data))
    yield throughput("`evaluate`", command("evaluate", folder, "--no-report", "--out", scratch / "results", *data))
    yield Figure("Command", "`calibrate`", given, duration(command("calibrate", *data).wall))
    yield Figure("Command", "`backup`", given, duration(command("backup", scratch / "all.zip", *data).wall))
    yield Figure("Command", "`restore`", given, duration(command("restore", scratch / "all.zip", "--yes", *data).wall))

    long = save(scratch / "long.json", long_text(inputs.size.strokes))
    for what, words in {
        "`identify --timeline --claim`": ("identify", long, "--timeline", "--claim", "hand 0"),
        "`identify --explain`": ("identify", long, "--explain", scratch / "long.html"),
        "`convert`": ("convert", long, scratch / "long.inkml"),
    }.items():
        yield Figure("Command", what, f"{inputs.size.strokes:,} strokes", duration(command(*words, *data).wall))


def registry(inputs: Inputs) -> Iterator[Figure]:
    size, scratch, data = inputs.size, inputs.scratch, ("--data", inputs.site_with_a_sitting())
    page = inputs.folder_of_pages()[0]
    yield Figure("Command", "`--help`", "", duration(command("--help", times=5).wall))
    for what, words, times in (
        ("`identify`, one page", ("identify", page), 3),
        ("`writers list`", ("writers", "list"), 1),
        ("`writers show`", ("writers", "show", name_of(0)), 1),
        ("`writers export`", ("writers", "export", name_of(0), scratch / "export"), 1),
        ("`audit`", ("audit",), 1),
    ):
        yield Figure("Command", what, f"{size.writers:,} writers", duration(command(*words, *data, times=times).wall))

    report = command("sitting", "report", SITTING, "--json", *data, times=3)
    strokes = sum(seat["strokes"] for seat in json.loads(report.out)["seats"])
    given = f"{size.seats} seats, {SITTING_HOURS} hours, {strokes:,} strokes"
    yield Figure("Command", "`sitting report`", given, duration(report.wall))
    (plan := scratch / "plan.csv").write_text(seat_plan(size.seats, "spare"))
    name = scratch.name
    for step, *words in (("create", plan), ("open",), ("close",), ("delete", "--yes")):
        run = command("sitting", step, name, *words, *data)
        yield Figure("Command", f"`sitting {step}`", f"{size.seats} seats", duration(run.wall))
