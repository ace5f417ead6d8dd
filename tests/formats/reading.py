"""Read bytes as the commands do, and some ink to read."""

import io
import zipfile

from wid_stream import Stroke
from wid_stream.plugin.discovery import Plugins
from wid_stream.plugin.ink_files import read_ink

PLUGINS = Plugins()
INK = [
    Stroke([1.5, 2.25, 1204.0], [-3.0, 4.5, 6.0], [0.0, 8.0, 16.0], [0.25, 0.5, 0.5]),
    Stroke([7.0, 8.5], [9.0, 10.5], [250.0, 258.0], [0.75, 0.75]),
]


def read(name, content=None):
    return read_ink(name, content.encode() if isinstance(content, str) else content, plugins=PLUGINS).strokes


def xs(name, content):
    return [stroke.x for stroke in read(name, content)]


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, member in members.items():
            archive.writestr(path, member)
    return content.getvalue()
