"""The route behind the Evidence page's comparison of two documents."""

import msgspec
from fastapi import APIRouter, Response

from wid_stream.console.api.common import UPLOAD, Administrator, Console, as_json, gives
from wid_stream.console.api.uploads import Uploads
from wid_stream.engine.comparison import Comparison
from wid_stream.engine.picture import pictures
from wid_stream.errors import UserError
from wid_stream.ink.pages import parts_of
from wid_stream.plugin.ink_files import read_ink

router = APIRouter(tags=["Evidence"])

MOST_PICTURES = 20  # of each document


class ComparedDocuments(msgspec.Struct):
    """A comparison, and each document's first parts as SVG. `parts` counts all of them."""

    comparison: Comparison
    pictures: list[list[str]]
    parts: list[int]


@router.post("/evidence/comparison", openapi_extra=UPLOAD, responses=gives(ComparedDocuments))
async def compare_two_documents(console: Console, _: Administrator, uploads: Uploads) -> Response:
    """Whether two ink files, sent end to end as the body, are by one hand. They are not kept."""
    if len(uploads) != 2:
        raise UserError("send two files, each with its filename and size")

    def compare() -> Response:
        site = console.site
        first, second = (read_ink(name, content, plugins=site.plugins) for name, content in uploads)
        parts = [parts_of(first.drawn), parts_of(second.drawn)]
        drawn = [pictures(site.installed_toolkit(), own[:MOST_PICTURES]) for own in parts]
        return as_json(ComparedDocuments(site.compare(first, second), drawn, [len(own) for own in parts]))

    return await console.read_ink(compare)
