"""The daemon's log, on standard error: lines to read, or JSON for a collector."""

import logging

from pythonjsonlogger.msgspec import MsgspecFormatter


def start_logging(as_json: bool, worker: str) -> None:
    """A record's `extra` values, such as `pen` and `partition`, become fields."""
    handler = logging.StreamHandler()
    names = {"levelname": "level", "name": "logger"}
    structured = MsgspecFormatter(
        [*names, "message"], rename_fields=names, static_fields={"worker": worker}, timestamp="time"
    )
    handler.setFormatter(structured if as_json else logging.Formatter("%(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("wid_stream").setLevel(logging.INFO)
