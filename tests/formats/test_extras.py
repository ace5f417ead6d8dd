import json
import subprocess
import sys
from io import BytesIO

import pytest
from reading import read, xs, zipped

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
    ("name", "content", "advice"), [("a.rm", PAGE.replace(b"6", b"5"), "old format"), ("a.rmdoc", b"PK\3\4", "cut off")]
)
def test_other_remarkable_files_get_advice(name, content, advice):
    with pytest.raises(InkError, match=advice):
        read(name, content)


def test_importing_the_readers_loads_no_extra():
    code = "import sys, wid_formats; print({'rmscene', 'uim', 'google.protobuf'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def page(*tools, first=1):
    """A reMarkable page with a dot by each tool."""
    import rmscene as rm
    from rmscene.scene_items import Line, Pen, PenColor, Point

    def block(number, tool):
        line = Line(PenColor.BLACK, Pen[tool], [Point(number, 2, 0, 0, 1, 51)], 1.0, 0.0)
        item = rm.CrdtSequenceItem(rm.CrdtId(1, number), rm.CrdtId(0, 0), rm.CrdtId(0, 0), 0, line)
        return rm.SceneLineItemBlock(rm.CrdtId(0, 1), item)

    rm.write_blocks(content := BytesIO(), [block(number, tool) for number, tool in enumerate(tools, first)])
    return content.getvalue()


@pytest.mark.extras
def test_remarkable_erasers_and_highlighters_are_left_out():
    tools = ["FINELINER_2", "ERASER", "ERASER_AREA", "HIGHLIGHTER_2", "SHADER", "PENCIL_1"]
    assert xs("page.rm", page(*tools)) == [[1], [6]]


@pytest.mark.extras
def test_a_remarkable_notebook_is_read_in_the_order_of_its_index():
    entries = [{"id": name, "idx": {"value": place}} for name, place in zip("abcd", "zyxw", strict=True)]
    entries[2]["deleted"] = {"value": 1}
    pages = {f"book/{name}.rm": page("PENCIL_1", first=number) for number, name in enumerate("abc", 1)}
    for index in ({"cPages": {"pages": entries}}, {"pages": ["d", "b", "a"]}):
        first, second = read("a.rmdoc", zipped({"book.content": json.dumps(index), **pages}))
        assert (first.x, second.x, second.y > first.y) == ([2], [1], True)
