"""The console: what each page fetches, and the API's other reads."""

from collections.abc import Iterator
from functools import partial

import msgspec
from simulate_writers import name_of

from speed.ink import long_text
from speed.inputs import Inputs
from speed.journals import SITTING, SITTING_HOURS
from speed.served import Served
from speed.timing import Figure, duration, timed
from wid_stream import Ink


def pages(inputs: Inputs) -> Iterator[Figure]:
    size = inputs.size
    with Served(inputs.site_with_a_sitting()) as served:
        served.catch_up()
        http = served.http
        writer = next(each["id"] for each in http.get("/api/writers").json() if each["name"] == name_of(0))
        sample = http.get(f"/api/writers/{writer}").json()["samples"][0]["id"]
        sitting = next(each["id"] for each in http.get("/api/sittings").json() if each["name"] == SITTING)
        watch = http.get(f"/api/sittings/{sitting}").json()["report"]["seats"][0]["watch"]
        writers, seats = f"{size.writers:,} writers", f"{size.seats} seats, {SITTING_HOURS} hours"

        def fetch(paths: list[str]) -> None:
            for path in paths:
                http.get(path)

        for what, given, *paths in (
            ("The Live page", writers, "/", "/api/me", "/api/pens"),
            ("The Writers page", writers, "/api/writers", "/api/enrollments"),
            ("A writer's page", writers, f"/api/writers/{writer}", f"/api/writers/{writer}/samples/{sample}"),
            ("The Pad page", writers, "/api/writers", "/api/pad"),
            ("The Access page", writers, "/api/tokens", "/api/audit"),
            ("The API page", writers, "/api/openapi.json"),
            ("The Sittings page", seats, "/api/sittings"),
            ("A sitting's board", seats, f"/api/sittings/{sitting}"),
            ("A sitting's report", seats, f"/api/sittings/{sitting}/report"),
            ("Evidence for a seat", seats, f"/api/seats/{watch}/evidence"),
        ):
            yield Figure("HTTP", what, given, duration(timed(partial(fetch, paths), 5)))
        for what, path in (("Evidence for a file", "/api/evidence"), ("Letters for the pad", "/api/pad/letters")):
            ink = long_text(size.strokes // 5)
            post = partial(http.post, path, content=msgspec.json.encode(Ink(ink)))
            yield Figure("HTTP", what, f"{len(ink):,} strokes", duration(timed(post, 3)))
