import subprocess
import sys
from io import BytesIO

import pytest
from reading import read, xs

from wid_stream import InkError

PAGE = b"reMarkable .lines file, version=6          "


@pytest.mark.parametrize(
    ("module", "extra", "content"),
    [("rmscene", "remarkable", PAGE), ("uim.codec.parser.uim", "uim", b"RIFF\4\0\0\0UINK")],
)
def test_a_missing_extra_gives_the_install_command(monkeypatch, module, extra, content):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InkError, match=rf'pip install "\.\[{extra}\]"'):
        read("page", content)


@pytest.mark.parametrize(
    ("name", "content", "advice"), [("a.rm", PAGE.replace(b"6", b"5"), "old format"), ("a.rmdoc", b"PK\3\4", "unzip")]
)
def test_other_remarkable_files_get_advice(name, content, advice):
    with pytest.raises(InkError, match=advice):
        read(name, content)


def test_importing_the_readers_loads_no_extra():
    code = "import sys, wid_formats; print({'rmscene', 'uim', 'google.protobuf'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.extras
def test_remarkable_erasers_and_highlighters_are_left_out():
    import rmscene as rm
    from rmscene.scene_items import Line, Pen, PenColor, Point

    def block(number, tool):
        line = Line(PenColor.BLACK, tool, [Point(number, 2, 0, 0, 1, 51)], 1.0, 0.0)
        item = rm.CrdtSequenceItem(rm.CrdtId(1, number), rm.CrdtId(0, 0), rm.CrdtId(0, 0), 0, line)
        return rm.SceneLineItemBlock(rm.CrdtId(0, 1), item)

    tools = [Pen.FINELINER_2, Pen.ERASER, Pen.ERASER_AREA, Pen.HIGHLIGHTER_2, Pen.SHADER, Pen.PENCIL_1]
    page = BytesIO()
    rm.write_blocks(page, [block(number, tool) for number, tool in enumerate(tools, 1)])
    assert xs("page.rm", page.getvalue()) == [[1], [6]]
