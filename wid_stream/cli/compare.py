from typing import Annotated

import typer

from wid_stream.cli import common
from wid_stream.cli.common import AsJson, Config, Data, MatcherName, RecognizerName

ANSWERS = {True: "the same hand", False: "different hands", None: "the ink does not decide"}


def compare(
    first: Annotated[str, typer.Argument(help="An ink file.")],
    second: Annotated[str, typer.Argument(help="Another.")],
    as_json: AsJson = False,
    matcher: MatcherName = None,
    recognizer: RecognizerName = None,
    data: Data = None,
    config: Config = None,
) -> None:
    """Say whether two files are by one hand. Nobody need be enrolled."""
    from wid_stream import results
    from wid_stream.cli.reading import warn_of_no_handwriting
    from wid_stream.plugin.ink_files import read_ink

    site = common.site_from(data, config, matcher=matcher, recognizer=recognizer)
    site = common.or_in_memory(site, warn=bool(data or config))
    comparison = site.compare(read_ink(first, plugins=site.plugins), read_ink(second, plugins=site.plugins))
    if as_json:
        common.say_json(results.as_json(comparison))
    else:
        characters = " and ".join(map(str, comparison.characters))
        common.say(f"{ANSWERS[comparison.same_hand]}: score {comparison.score:+.1f}, from {characters} characters")
    for name, count in zip((first, second), comparison.characters, strict=True):
        if not count:
            warn_of_no_handwriting(name)
