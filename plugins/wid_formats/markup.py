"""XML from strangers, as a tree whose names are in lower case and have no namespace."""

from itertools import count
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from wid_formats.text import decode

DEEPEST = 100
MOST_ELEMENTS = 2_000_000
CUT_OFF = (expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN)


def parse_xml(content: bytes, root: str) -> Element:
    builder, elements, depth = TreeBuilder(), count(1), 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > DEEPEST:
            raise ValueError(f"it is nested more than {DEEPEST} deep")
        if next(elements) > MOST_ELEMENTS:
            raise ValueError(f"it has more than {MOST_ELEMENTS} elements; split it")
        builder.start(_local(tag), {_local(name): value.strip() for name, value in attributes.items()})

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(_local(tag))

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, builder.data
    parser.StartDoctypeDeclHandler = _refuse_declarations
    parser.buffer_text = True
    try:
        # As text, because editors change a file's encoding and leave its declaration as it was.
        parser.Parse(decode(content).lstrip(), True)
    except expat.ExpatError as error:
        fault = "cut off" if expat.errors.messages[error.code] in CUT_OFF else "malformed"
        raise ValueError(f"its XML is {fault} ({error})") from None
    tree = builder.close()
    if tree.tag != root.lower():
        raise ValueError(f"its root element is <{tree.tag}>, not <{root}>")
    return tree


def _local(name: str) -> str:
    return name.rpartition(":")[2].lower()


def _refuse_declarations(name: str, system: str | None, public: str | None, has_declarations: bool) -> None:
    """Entities and default attributes both let a small file expand. Expat never fetches an outside DTD."""
    if has_declarations:
        raise ValueError("its DOCTYPE declares entities or defaults, which are unsafe to expand; remove it")
