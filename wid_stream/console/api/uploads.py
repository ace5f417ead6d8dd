"""Several files in one request: end to end in the body, with their names and sizes in the query."""

from itertools import accumulate, pairwise
from typing import Annotated, NamedTuple

from fastapi import Depends, Query, Request
from pydantic import NonNegativeInt, StringConstraints

from wid_stream.errors import UserError

MOST_FILES = 100


class Upload(NamedTuple):
    """One uploaded file."""

    name: str
    content: bytes


async def _uploads(
    request: Request,
    filename: Annotated[
        list[Annotated[str, StringConstraints(max_length=255)]] | None,
        Query(max_length=MOST_FILES, description="Each file's name, whose suffix helps to tell its format."),
    ] = None,
    size: Annotated[
        list[NonNegativeInt] | None, Query(description="Each file's length in bytes, if there are several.")
    ] = None,
) -> list[Upload]:
    body = await request.body()
    names, sizes = filename or ["upload"], size or [len(body)]
    if len(names) != len(sizes) or sum(sizes) != len(body):
        raise UserError("give a filename and a size for each file; the sizes must add up to the body's")
    bounds = pairwise(accumulate(sizes, initial=0))
    return [Upload(name, body[start:stop]) for name, (start, stop) in zip(names, bounds, strict=True)]


Uploads = Annotated[list[Upload], Depends(_uploads)]
