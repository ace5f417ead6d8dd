"""What a plugin can add. Each hook returns the things that it offers; docs/plugins.md has a tutorial.

`models` is the site's own folder of trained models, if it has one. A plugin may leave the argument out.
"""

from collections.abc import Sequence
from pathlib import Path

import pluggy

from wid_stream.plugin.roles import Matcher, Reader, Recognizer, Screen

hookspec = pluggy.HookspecMarker("wid_stream")
hookimpl = pluggy.HookimplMarker("wid_stream")


@hookspec
def register_recognizers(models: Path | None) -> Sequence[Recognizer]:
    """Ways to cut ink into letters."""
    raise NotImplementedError


@hookspec
def register_matchers(models: Path | None) -> Sequence[Matcher]:
    """Ways to compare two hands."""
    raise NotImplementedError


@hookspec
def register_screens(models: Path | None) -> Sequence[Screen]:
    """Ways to tell writing from drawing, and which way is up."""
    raise NotImplementedError


@hookspec
def register_readers() -> Sequence[Reader]:
    """File formats."""
    raise NotImplementedError
