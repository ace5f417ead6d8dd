"""Settings as people write them: a rate as a fraction, a keyword in capitals, a file from any editor."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import BeforeValidator

FRACTION = r"(\d+(?:\.\d+)?) */ *(\d+(?:\.\d+)?)"
PERCENT = r"(\d+(?:\.\d+)?) *%"
BARE_RATE = re.compile(rf"^(?P<key>[ \t]*[\w-]+[ \t]*=[ \t]*)(?P<rate>{FRACTION}|{PERCENT})", re.MULTILINE)
PASTED_KEY = re.compile(r"^[\w \xa0-]+=[ \xa0]*", re.MULTILINE)


def _rate(given: Any) -> Any:
    text = given.strip() if isinstance(given, str) else ""
    if (fraction := re.fullmatch(FRACTION, text)) and float(fraction[2]):
        return float(fraction[1]) / float(fraction[2])
    return float(percent[1]) / 100 if (percent := re.fullmatch(PERCENT, text)) else given


Rate = BeforeValidator(_rate)
Keyword = BeforeValidator(lambda given: given.strip().lower() if isinstance(given, str) else given)


def read_toml(path: Path) -> dict[str, Any]:
    """A settings file's values. TOML has no `1/300` and no no-break space, which both come from copying a manual."""
    text = path.read_text(encoding=json.detect_encoding(path.read_bytes()))
    text = PASTED_KEY.sub(lambda key: key[0].replace("\xa0", " "), text)
    return tomllib.loads(BARE_RATE.sub(r'\g<key>"\g<rate>"', text))
