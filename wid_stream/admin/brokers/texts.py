"""The brokers' files, as text by name."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from wid_stream.admin.brokers.plan import Plan, one_line
from wid_stream.admin.brokers.rights import pen_rights, users
from wid_stream.db.accounts import Account
from wid_stream.wire import INK_LEAVES, LARGEST_MESSAGE, Topics

# Above the daemon's limit, so that a pen is told what is wrong, and routed ink still fits as JSON.
LARGEST_PACKET = 4 * LARGEST_MESSAGE


def server_texts(plan: Plan, folder: Path) -> dict[str, str]:
    """The files that the nodes are started with."""
    shared = {"plan": plan, "folder": one_line(folder), "largest": LARGEST_PACKET}
    if plan.kind == "mosquitto":
        return {"mosquitto.conf": _render("mosquitto.conf", node=plan.nodes[0], **shared)}
    return {
        f"nats-{number}.conf": _render("nats.conf", node=node, name=f"wid-{number}", **shared)
        for number, node in enumerate(plan.nodes, 1)
    }


def account_texts(plan: Plan, accounts: Sequence[Account]) -> dict[str, str]:
    """The files that change with the accounts. A reload brings them into force."""
    topics = Topics(plan.prefix)
    shared = {"plan": plan, "topics": topics, "users": list(users(accounts, topics, plan.partitions))}
    if plan.kind == "mosquitto":
        return {name: _render(name, any_pen=pen_rights(topics, "%u"), **shared) for name in ("acl", "passwords")}
    number = f"{{{{partition({plan.partitions},1)}}}}"
    moves = {topics.pen("+", leaf): topics.partition(number, "{{wildcard(1)}}", leaf) for leaf in INK_LEAVES}
    return {"accounts.conf": _render("accounts.conf", moves=moves, **shared)}


def _subject(topic: str) -> str:
    return topic.translate(str.maketrans("/+#", ".*>"))


def _subjects(topics: Iterable[str]) -> list[str]:
    """In MQTT, a/# includes a itself, and NATS subscribes to both."""
    return [_subject(each) for topic in topics for each in dict.fromkeys((topic, topic.removesuffix("/#")))]


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


_TEMPLATES = Environment(
    loader=PackageLoader(__package__), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
)
_TEMPLATES.filters |= {
    "quoted": lambda value: json.dumps(value, ensure_ascii=False),
    "subject": _subject,
    "subjects": _subjects,
    "address": _address,
}


def _render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{template}.jinja").render(values)
