"""Long ink as SVG, about a page at a time."""

from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import Query, Response

from wid_stream.console.api.common import missing
from wid_stream.engine.picture import pictures
from wid_stream.engine.toolkit import Toolkit
from wid_stream.ink.stroke import Drawn

Part = Annotated[int, Query(ge=0, description="From 0. The header `X-Parts` says how many there are.")]
GIVES_SVG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/svg+xml": {}}}}


def picture_of_part(toolkit: Toolkit, parts: Sequence[Sequence[Drawn]], part: int) -> Response:
    """One of the parts, with each letter in its own colour."""
    if part >= len(parts):
        raise missing("part")
    (drawing,) = pictures(toolkit, [parts[part]])
    return Response(drawing, media_type="image/svg+xml", headers={"X-Parts": str(len(parts))})
