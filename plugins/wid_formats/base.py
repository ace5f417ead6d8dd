"""What the readers share: how one claims a file, how it fails, and which tools do not write."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import isfinite

import msgspec

from wid_formats.sniff import format_of
from wid_stream import InkError, Stroke

NOT_A_PEN = re.compile("erase|rubber|highlight|shader", re.IGNORECASE)


class FileReader(ABC):
    """A reader of one format, which has a `name` for programs and a `title` for messages."""

    name: str
    title: str

    def accepts(self, suffix: str, content: bytes) -> bool:
        return format_of(suffix, content) == self.name

    def read(self, content: bytes) -> list[Stroke]:
        try:
            return [_without_gaps(stroke) for stroke in self.parse(content) if stroke.x or stroke.y]
        except RecursionError:
            raise InkError(f"it is not {self.title}: it is nested too deeply, or refers to itself") from None
        except (ValueError, OverflowError, msgspec.DecodeError) as error:
            # The cause may quote a value, and that may be as long as the file.
            raise InkError(f"it is not {self.title}: {error!s:.300}") from None

    @abstractmethod
    def parse(self, content: bytes) -> list[Stroke]:
        """Raises `ValueError` with the cause, or `InkError` with the whole message."""


def complete(values: Iterable[float | None]) -> list[float] | None:
    """The values, or None if any is missing."""
    listed = list(values)
    known = [value for value in listed if value is not None]
    return known if len(known) == len(listed) else None


def _without_gaps(stroke: Stroke) -> Stroke:
    """Time and pressure are never analysed, so a gap in either costs the stroke only that channel."""
    times, pressures = (values if values and isfinite(sum(values)) else None for values in (stroke.t, stroke.p))
    return msgspec.structs.replace(stroke, t=times, p=pressures)


@contextmanager
def library(extra: str) -> Iterator[None]:
    """Around the import and use of an optional library. On a damaged file, these raise errors of any type."""
    try:
        yield
    except ImportError:
        raise InkError(f'reading it needs the {extra} extra: run pip install ".[{extra}]" in a clone') from None
    except InkError, RecursionError:
        raise
    except Exception as error:
        raise ValueError(f"it is cut off or damaged ({str(error) or type(error).__name__})") from None
