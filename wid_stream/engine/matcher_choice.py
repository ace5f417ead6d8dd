"""Which matchers a setting such as `style+gmm` asks for."""

from wid_stream.engine.toolkit import DEFAULT_MATCHERS

DEFAULT = "default"


def matchers_named(choice: str | None) -> list[str]:
    """The names that are joined by `+`, each once and the leading one first. `default` stands for the usual ones.

    >>> matchers_named("gmm+moments+gmm")
    ['gmm', 'moments']
    """
    parts = [part.strip() for part in (choice or DEFAULT).split("+")]
    return list(dict.fromkeys(name for part in parts for name in (DEFAULT_MATCHERS if part == DEFAULT else [part])))
