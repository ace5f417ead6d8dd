"""A page of a reMarkable notebook, as its software writes it from release 3 on."""

import logging
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from wid_formats.base import NOT_A_PEN, FileReader, library
from wid_formats.sniff import REMARKABLE
from wid_stream import InkError, Stroke

LINE_HEIGHT = 70  # of typed text, in screen pixels
BELOW_TEXT = (0, 0xFFFF_FFFF_FFFF)  # the anchor of ink that follows the last typed line
MOST_DELETED = 200_000  # characters; a few bytes can claim billions, and rmscene would list each


class Remarkable(FileReader):
    name = "remarkable"
    title = "a reMarkable page"

    def parse(self, content: bytes) -> list[Stroke]:
        if content.startswith(b"PK"):
            raise InkError("it is a zipped reMarkable notebook; unzip it and give its .rm pages")
        if content.startswith((REMARKABLE + b"3", REMARKABLE + b"5")):
            raise InkError("it is in reMarkable's old format; edit the page with software 3 or later and export it")
        with library("remarkable"):
            tree = _tree(content)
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
