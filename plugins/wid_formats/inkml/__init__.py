"""W3C InkML, as Office, OneNote and research corpora write it."""

from wid_formats.inkml.reader import InkML
from wid_formats.inkml.writer import write_inkml

__all__ = ["InkML", "write_inkml"]
