from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wid_stream.cli import common
from wid_stream.cli.common import AsJson, Config, Data, MatcherName, RecognizerName
from wid_stream.errors import InkError, UserError

if TYPE_CHECKING:
    from wid_stream.engine.enrollment import Sample
    from wid_stream.plugin.ink_files import InkFile
    from wid_stream.site import Site


def search(
    file: Annotated[Path, typer.Argument(help="Ink in the hand to look for.")],
    folder: Annotated[
        Path, typer.Option("--in", metavar="DIR", exists=True, file_okay=False, help="The documents, at any depth.")
    ],
    top: Annotated[int | None, typer.Option(metavar="N", min=1, help="Show only the closest. [default: all]")] = None,
    as_json: AsJson = False,
    matcher: MatcherName = None,
    recognizer: RecognizerName = None,
    data: Data = None,
    config: Config = None,
) -> None:
    """Rank a folder of documents by likeness of hand. Nobody need be enrolled."""
    from wid_stream.cli.reading import NO_HANDWRITING, each_file, warn_of_no_handwriting
    from wid_stream.engine.calibration import trained_weights
    from wid_stream.lab.corpus import transcribed
    from wid_stream.lab.retrieval import likenesses
    from wid_stream.plugin.ink_files import files_in, read_ink
    from wid_stream.writers.galleries import chance_warning

    site = common.site_from(data, config, matcher=matcher, recognizer=recognizer)
    toolkit = site.installed_toolkit()
    (wanted,) = _sampler(site)([read_ink(file, plugins=site.plugins)])
    if not wanted.characters:
        raise InkError(f"{file}: {NO_HANDWRITING}")
    if mute := chance_warning(toolkit, wanted.stretches):
        raise UserError(mute)
    if not (names := [str(path) for path in transcribed(files_in(folder)) if path.resolve() != file.resolve()]):
        raise InkError(f"{folder} holds no other files")
    documents = {}
    try:
        for name, sample in each_file(site, _sampler, names, "Reading"):
            if sample.characters:
                documents[name] = sample
            else:
                warn_of_no_handwriting(name)
    except typer.Exit:
        failed = True  # some files could not be read, and the others are still worth ranking
    else:
        failed = False
    scores = likenesses(toolkit, trained_weights(toolkit, site.settings.models), wanted, list(documents.values()))
    ranked = enumerate(sorted(zip(scores, documents, strict=True), key=lambda pair: -pair[0])[:top], 1)
    rows = [(rank, name, round(score, 3), documents[name].characters) for rank, (score, name) in ranked]
    common.table(("rank", "file", "score", "characters"), rows, as_json)
    raise typer.Exit(int(failed))


def _sampler(site: Site) -> Callable[[list[InkFile]], Iterator[Sample]]:
    from wid_stream.engine.enrollment import read_samples

    return lambda files: read_samples(site.installed_toolkit(), [file.drawn for file in files])
