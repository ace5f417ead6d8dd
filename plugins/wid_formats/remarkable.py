"""reMarkable pages and notebooks, as its software writes them from release 3 on."""

import logging
from collections.abc import Iterator
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any

import msgspec

from wid_formats.archive import unzip
from wid_formats.base import NOT_A_PEN, FileReader, library
from wid_formats.sniff import REMARKABLE, ZIP
from wid_stream import InkError, Stroke

LINE_HEIGHT = 70  # of typed text, in screen pixels
BELOW_TEXT = (0, 0xFFFF_FFFF_FFFF)  # the anchor of ink that follows the last typed line
PAGE_GAP = 500  # in screen pixels
MOST_DELETED = 200_000  # characters; a few bytes can claim billions, and rmscene would list each


class Entry(msgspec.Struct):
    """A page in a notebook's index. Its `idx` sorts it among the others."""

    id: str
    idx: dict[str, str] = {}
    deleted: dict[str, Any] = {}


class Entries(msgspec.Struct):
    """The pages that a notebook has or once had."""

    pages: list[Entry] = []


class Index(msgspec.Struct):
    """A notebook's `.content` file. Older ones list the ids of their pages in order."""

    pages: list[str] | None = None
    entries: Entries = msgspec.field(name="cPages", default_factory=Entries)

    def page_ids(self) -> list[str]:
        kept = [entry for entry in self.entries.pages if not entry.deleted.get("value")]
        kept.sort(key=lambda entry: entry.idx.get("value", ""))
        return [entry.id for entry in kept] if self.entries.pages else self.pages or []


class Remarkable(FileReader):
    """Reads one page, or every page of an exported notebook."""

    name = "remarkable"
    title = "a reMarkable page or notebook"

    def parse(self, content: bytes) -> list[Stroke]:
        strokes: list[Stroke] = []
        top = 0.0  # Coordinates restart on each page, and a page has no fixed height.
        for page in _pages(content) if content.startswith(ZIP) else [content]:
            if ink := _ink(page):
                shift = top - min(min(stroke.y) for stroke in ink) if strokes else 0.0
                strokes += (msgspec.structs.replace(stroke, y=[y + shift for y in stroke.y]) for stroke in ink)
                top = max(max(stroke.y) for stroke in ink) + shift + PAGE_GAP
        return strokes


def _pages(content: bytes) -> list[bytes]:
    members = {PurePosixPath(path): member for path, member in unzip(content, ".content", ".rm").items()}
    indexes = [member for path, member in members.items() if path.suffix == ".content"]
    if len(indexes) != 1:
        raise ValueError(f"it is a zip file with {len(indexes)} .content files, where a notebook has one")
    pages = {path.stem: member for path, member in members.items() if path.suffix == ".rm"}
    listed = dict.fromkeys(msgspec.json.decode(indexes[0], type=Index).page_ids())
    return [pages[page] for page in listed if page in pages]  # A blank page has no file.


def _ink(page: bytes) -> list[Stroke]:
    if page.startswith((REMARKABLE + b"3", REMARKABLE + b"5")):
        raise InkError("it is in reMarkable's old format; edit the page with software 3 or later and export it")
    with library("remarkable"):
        tree = _tree(page)
        return list(_strokes(tree.root, _anchors(tree.root_text), 0j, set()))


def _tree(content: bytes) -> Any:
    from rmscene import SceneLineItemBlock, SceneTree, UnreadableBlock, build_tree, read_blocks

    # It warns of every field that newer tablets add.
    logging.getLogger("rmscene").setLevel(logging.CRITICAL)
    blocks = list(read_blocks(BytesIO(content)))
    for block in blocks:
        if isinstance(block, UnreadableBlock) and block.get_block_type() == SceneLineItemBlock.BLOCK_TYPE:
            raise ValueError(f"a line cannot be read: {block.error}")
    tree = SceneTree()
    build_tree(tree, blocks)
    return tree


def _anchors(text: Any) -> dict[tuple[int, int], float]:
    """The y of each typed character. Wrapping is ignored: this need only keep groups of ink apart."""
    from rmscene.crdt_sequence import CrdtSequence
    from rmscene.text import expand_text_items

    if text is None:
        return {}
    items = text.items.sequence_items()
    if sum(item.deleted_length for item in items) > MOST_DELETED:
        raise ValueError("its typed text is too long")
    anchors, y = {}, 0.0
    for key, character in CrdtSequence(expand_text_items(items)).items():
        y += LINE_HEIGHT * (character == "\n")
        anchors[key.part1, key.part2] = y
    return anchors | {BELOW_TEXT: y + LINE_HEIGHT}


def _strokes(group: Any, anchors: dict[tuple[int, int], float], origin: complex, seen: set[int]) -> Iterator[Stroke]:
    """The tree holds what is on the page, where the raw blocks hold deleted lines too."""
    from rmscene.scene_items import Group, Line

    if id(group) in seen or not group.visible.value:
        return
    seen.add(id(group))
    if group.anchor_id and group.anchor_origin_x:
        anchor = group.anchor_id.value
        origin += complex(group.anchor_origin_x.value, anchors.get((anchor.part1, anchor.part2), 0))
    for child in group.children.values():
        if isinstance(child, Group):
            yield from _strokes(child, anchors, origin, seen)
        elif isinstance(child, Line) and child.points and not NOT_A_PEN.search(child.tool.name):
            yield Stroke(
                [point.x + origin.real for point in child.points],
                [point.y + origin.imag for point in child.points],
                p=[point.pressure / 255 for point in child.points],
            )
