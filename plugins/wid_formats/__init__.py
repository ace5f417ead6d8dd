"""Readers for the ink files that people have."""

from wid_formats.excalidraw import Excalidraw
from wid_formats.iam import Iam
from wid_formats.iink import Iink
from wid_formats.inkml import InkML
from wid_formats.native import Native
from wid_formats.remarkable import Remarkable
from wid_formats.signature_pad import SignaturePad
from wid_formats.svc import Svc
from wid_formats.table import Table
from wid_formats.uim import Uim
from wid_formats.xournal import Xournal
from wid_stream import Reader, hookimpl


@hookimpl
def register_readers() -> list[Reader]:
    """One reader for each format."""
    kinds = (Excalidraw, Iam, Iink, InkML, Native, Remarkable, SignaturePad, Svc, Table, Uim, Xournal)
    return [kind() for kind in kinds]
