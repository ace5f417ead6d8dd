"""The Python API: `Site`, the readers, and the pen's client."""

import gc
import time
import tracemalloc
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from io import BytesIO
from statistics import median
from uuid import UUID

from format_writers import WRITERS

from speed.ink import long_text
from speed.inputs import Inputs
from speed.served import Served
from speed.timing import Figure, duration, timed
from wid_stream import Pen, Site, Stroke
from wid_stream.plugin.discovery import Plugins
from wid_stream.plugin.ink_files import read_ink


def readers(inputs: Inputs) -> Iterator[Figure]:
    """The readers of the extras are left out unless they are installed."""
    plugins, ink = Plugins(), long_text(inputs.size.strokes)
    extras = {"rmscene": ("page.rm", _remarkable), "uim": ("ink.uim", _uim)}
    for name, write in (*WRITERS.items(), *(writer for module, writer in extras.items() if find_spec(module))):
        content, costs = write(ink), []
        for _ in range(3):
            gc.collect()
            gc.freeze()  # or each collection would walk whatever the other benchmarks left
            began = time.process_time()
            assert len(read_ink(name, content, plugins=plugins).strokes) == len(ink)
            costs.append(time.process_time() - began)
        tracemalloc.start()
        read_ink(name, content, plugins=plugins)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        given = f"{len(ink):,} strokes, {len(content) / 1e6:.1f} MB"
        yield Figure("Python", f"Reading `{name}`", given, f"{duration(min(costs))}, {peak / 1e6:.1f} MB")


def site(inputs: Inputs) -> Iterator[Figure]:
    """The large input is as many pages as the ink has."""
    inks = [ink[: inputs.size.strokes // 3] for ink in inputs.unenrolled_ink()[:20]]
    given = f"{round(median(map(len, inks)), -1):.0f} strokes"
    with Site(inputs.site_of_hands()) as enrolled:
        enrolled.identify(inks[0])  # the first call loads the gallery
        for what, call in {
            "`Site.identify`": enrolled.identify,
            "`Site.verify`": lambda ink: enrolled.verify(ink, "hand 0"),
            "`Site.compare`": lambda ink: enrolled.compare(ink, inks[0]),
        }.items():
            yield Figure("Python", what, given, duration(median(timed(partial(call, ink)) for ink in inks)))


def pen(inputs: Inputs) -> Iterator[Figure]:
    ink = long_text(inputs.size.strokes // 5)
    with Served(inputs.site_of_hands()) as served, Pen("p", port=served.port, spool=inputs.scratch / "spool") as pen:

        def write() -> None:
            for stroke in ink:
                pen.write(stroke)
            pen.end()
            assert pen.flush(120)

        yield Figure("Python", "`Pen.write`, until acknowledged", f"{len(ink):,} strokes", duration(timed(write)))


def _remarkable(strokes: list[Stroke]) -> bytes:
    import rmscene as rm
    from rmscene.scene_items import Line, Pen, PenColor, Point

    def block(number: int, stroke: Stroke) -> rm.Block:
        points = [Point(x, y, 0, 0, 1, 51) for x, y in zip(stroke.x, stroke.y, strict=True)]
        line, follows = Line(PenColor.BLACK, Pen.FINELINER_2, points, 1.0, 0.0), rm.CrdtId(1, number - 1)
        item = rm.CrdtSequenceItem(rm.CrdtId(1, number), follows, rm.CrdtId(0, 0), 0, line)
        return rm.SceneLineItemBlock(rm.CrdtId(0, 1), item)

    rm.write_blocks(page := BytesIO(), [block(number, stroke) for number, stroke in enumerate(strokes, 1)])
    return page.getvalue()


def _uim(strokes: list[Stroke]) -> bytes:
    from uim.codec.writer.encoder.encoder_3_1_0 import UIMEncoder310
    from uim.model.ink import InkModel, InkTree
    from uim.model.inkdata import strokes as splines
    from uim.model.inkinput import inputdata as inputs
    from uim.model.inkinput.sensordata import InkState, SensorData
    from uim.model.semantics.node import StrokeGroupNode, StrokeNode

    axes = [
        inputs.SensorChannel(channel_type=axis, metric=inputs.InkSensorMetricType.LENGTH)
        for axis in (inputs.InkSensorType.X, inputs.InkSensorType.Y)
    ]
    channels = inputs.SensorChannelsContext(
        channels=axes, ink_input_provider_id=UUID(int=1), input_device_id=UUID(int=1)
    )
    sensors = inputs.SensorContext(sensor_channels_contexts=[channels])
    context, model = inputs.InputContext(None, UUID(int=1), sensors.id), InkModel()
    model.input_configuration.add_sensor_context(sensors)
    model.input_configuration.add_input_context(context)
    model.ink_tree = InkTree()
    model.ink_tree.root = StrokeGroupNode(UUID(int=1))
    for number, stroke in enumerate(strokes, 2):
        sensed = SensorData(UUID(int=number), context.id, InkState.PLANE, number)
        sensed.add_data(axes[0], stroke.x)
        sensed.add_data(axes[1], stroke.y)
        model.sensor_data.add(sensed)
        path = [value for point in zip(stroke.x, stroke.y, strict=True) for value in point]
        spline = splines.Spline(splines.LayoutMask.X.value | splines.LayoutMask.Y.value, path)
        drawn = splines.Stroke(UUID(int=2**64 + number), 0, sensed.id, style=splines.Style(), spline=spline)
        model.ink_tree.root.add(StrokeNode(drawn))
    return UIMEncoder310().encode(model)
