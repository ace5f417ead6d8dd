"""Wacom's Universal Ink Model. Its splines are smoothed for display, so this reads the sensor data."""

import logging
from threading import Lock
from typing import Any

from wid_formats.base import NOT_A_PEN, FileReader, library
from wid_stream import InkError, Stroke

# From metres to millimetres, and from seconds to milliseconds.
SCALES = {"X": 1000, "Y": 1000, "TIMESTAMP": 1000, "PRESSURE": 1}
HOVER = ("HOVERING", "VOLUME_HOVERING")
PARSING = Lock()  # The library decodes every file into the same protobuf objects.


class Uim(FileReader):
    """Reads the sensor data behind the strokes that are on the page."""

    name = "uim"
    title = "Wacom UIM"

    def parse(self, content: bytes) -> list[Stroke]:
        # The library would return the part that is there.
        if len(content) < 8 + int.from_bytes(content[4:8], "little"):
            raise ValueError("it is cut off")
        with library("uim"):
            model = _model(content)
            # Only what a stroke points to is on the page. A stroke that an eraser has split points to it twice.
            keys = dict.fromkeys(stroke.sensor_data_id for stroke in model.strokes if _writes(stroke.style))
            sequences = [model.sensor_data.sensor_data_by_id(key) for key in keys if key]
            if keys and not sequences:
                raise InkError("it was saved without sensor data, so it holds only smoothed outlines")
            sequences.sort(key=lambda sequence: sequence.timestamp or 0)
            kinds = _channel_kinds(model)
            strokes = (_stroke(sequence, kinds) for sequence in sequences if sequence.state.name not in HOVER)
            return [stroke for stroke in strokes if stroke.x]


def _model(content: bytes) -> Any:
    # These two print to stderr as they are imported.
    for name in ("uim", "uim.model.ink"):
        logging.getLogger(name).disabled = True
    from uim.codec.parser.uim import UIMParser

    with PARSING:
        return UIMParser().parse(content)


def _writes(style: Any) -> bool:
    if style is None:
        return True
    return not (NOT_A_PEN.search(style.brush_uri or "") or (style.render_mode_uri or "").endswith("DestinationOut"))


def _channel_kinds(model: Any) -> dict[object, str]:
    return {
        channel.id: channel.type.name
        for context in model.input_configuration.sensor_contexts
        for group in context.sensor_channels_contexts
        for channel in group.channels
        if channel.type.name in SCALES
    }


def _stroke(sequence: Any, kinds: dict[object, str]) -> Stroke:
    axes = {
        kind: [value * SCALES[kind] for value in channel.values]
        for channel in sequence.data_channels
        if (kind := kinds.get(channel.id))
    }
    return Stroke(axes.get("X", []), axes.get("Y", []), axes.get("TIMESTAMP") or None, axes.get("PRESSURE") or None)
