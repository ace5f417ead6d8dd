import gzip
import time

import pytest
from reading import read, xs, zipped

from wid_stream import InkError

LAUGHS = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
CONTEXTS = '<context xml:id="a" contextRef="#b"/><context xml:id="b" contextRef="#a"/>'
FILES = {
    "laughs.inkml": (f'<!DOCTYPE ink [<!ENTITY e0 "1 2,">{LAUGHS}]><ink><trace>&e10;</trace></ink>', "entities"),
    "outside.inkml": ('<!DOCTYPE ink [<!ENTITY e SYSTEM "ink.txt">]><ink><trace>&e;</trace></ink>', "entities"),
    "deep.inkml": ("<ink>" + "<traceGroup>" * 100_000, "nested"),
    "deep.xml": ("<WhiteboardCaptureSession>" + "<a>" * 100_000, "nested"),
    "deep.json": ('{"a":' * 100_000, "nested"),
    "deep-iink.json": ("[" * 100_000 + "]" * 100_000, "nested"),
    "circle.inkml": (f"<ink>{CONTEXTS}</ink>", "refers to itself"),
    "bomb.xopp": (gzip.compress(b"<xournal>") + gzip.compress(b" " * 2**20) * 50, "expands to more than"),
    "bomb.rmdoc": (zipped({f"{page}.rm": b" " * 2**20 for page in range(20)}), "expands to more than"),
    "many-lines.csv": ("x,y" + "\n" * 3_000_000, "more than 2000000 lines"),
    "long-trace.inkml": (f"<ink><trace>{'1 2,' * 2_000_000}</trace></ink>", "too long"),
    "long-cell.csv": ("x,y\n" + "1" * 200_000, "cannot be split"),
    "long-number.inkml": (f"<ink><trace>#{'F' * 100_000} 1</trace></ink>", "too large"),
    "infinite.csv": ("stroke,x,y\n1,1e999,2", "finite"),
}


@pytest.mark.parametrize("name", FILES)
def test_is_refused_quickly(name):
    content, cause = FILES[name]
    start = time.process_time()
    with pytest.raises(InkError, match=cause):
        read(name, content)
    assert time.process_time() - start < 2


def test_views_cannot_multiply_a_trace():
    views = (f'<traceView traceDataRef="#g{level}"/>' * 2 for level in range(40))
    groups = "".join(f'<traceGroup xml:id="g{level}">{pair}</traceGroup>' for level, pair in enumerate(views, 1))
    defined = f'<definitions><trace xml:id="g0">1 2</trace>{groups}</definitions>'
    assert xs("a.inkml", f'<ink>{defined}<traceView traceDataRef="#g40"/></ink>') == [[1]]
