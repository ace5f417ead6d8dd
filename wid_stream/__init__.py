"""Tells who is writing with a digital pen. These names are the public API: see docs/python.md and docs/plugins.md."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wid_stream.arrays import Floats as Floats
    from wid_stream.arrays import Ints as Ints
    from wid_stream.client.access import Access as Access
    from wid_stream.client.access import broker_nodes as broker_nodes
    from wid_stream.client.pen import Pen as Pen
    from wid_stream.engine.comparison import Comparison as Comparison
    from wid_stream.engine.coverage import Coverage as Coverage
    from wid_stream.errors import InkError as InkError
    from wid_stream.errors import UserError as UserError
    from wid_stream.ink.frames import Frames as Frames
    from wid_stream.ink.piece import Letter as Letter
    from wid_stream.ink.piece import Piece as Piece
    from wid_stream.ink.stroke import Ink as Ink
    from wid_stream.ink.stroke import Label as Label
    from wid_stream.ink.stroke import Stroke as Stroke
    from wid_stream.letters.matcher import PrototypeMatcher as PrototypeMatcher
    from wid_stream.plugin.hookspecs import hookimpl as hookimpl
    from wid_stream.plugin.ink_files import read_ink as read_ink
    from wid_stream.plugin.model_files import ModelFiles as ModelFiles
    from wid_stream.plugin.roles import Fit as Fit
    from wid_stream.plugin.roles import Look as Look
    from wid_stream.plugin.roles import Matcher as Matcher
    from wid_stream.plugin.roles import Reader as Reader
    from wid_stream.plugin.roles import Recognizer as Recognizer
    from wid_stream.plugin.roles import Screen as Screen
    from wid_stream.results import Alert as Alert
    from wid_stream.results import Candidate as Candidate
    from wid_stream.results import Verdict as Verdict
    from wid_stream.settings import load_settings as load_settings
    from wid_stream.site import LiveSession as LiveSession
    from wid_stream.site import Site as Site
    from wid_stream.tables.workbook import read_workbook as read_workbook
    from wid_stream.writers.enrolling import Enrollment as Enrollment

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or ONNX Runtime reports its use to its maker

_HOMES = {
    "arrays": ("Floats", "Ints"),
    "client.access": ("Access", "broker_nodes"),
    "client.pen": ("Pen",),
    "engine.comparison": ("Comparison",),
    "engine.coverage": ("Coverage",),
    "errors": ("InkError", "UserError"),
    "ink.frames": ("Frames",),
    "ink.piece": ("Letter", "Piece"),
    "ink.stroke": ("Ink", "Label", "Stroke"),
    "letters.matcher": ("PrototypeMatcher",),
    "plugin.hookspecs": ("hookimpl",),
    "plugin.ink_files": ("read_ink",),
    "plugin.model_files": ("ModelFiles",),
    "plugin.roles": ("Fit", "Look", "Matcher", "Reader", "Recognizer", "Screen"),
    "results": ("Alert", "Candidate", "Verdict"),
    "settings": ("load_settings",),
    "site": ("LiveSession", "Site"),
    "tables.workbook": ("read_workbook",),
    "writers.enrolling": ("Enrollment",),
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `wid-stream --help` need not wait for numpy."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"wid_stream.{module}"), name)
    raise AttributeError(f"module 'wid_stream' has no attribute {name!r}")
