"""The shipped networks: the recognizer and the screen `neural`, and the matchers `style` and `letters`."""

from pathlib import Path

from wid_neural.letters import Letters
from wid_neural.recognizer import NeuralRecognizer
from wid_neural.screen import NeuralScreen
from wid_neural.style import Style
from wid_stream import Matcher, Recognizer, Screen, hookimpl


@hookimpl
def register_recognizers(models: Path | None) -> list[Recognizer]:
    return [NeuralRecognizer(models)]


@hookimpl
def register_screens(models: Path | None) -> list[Screen]:
    return [NeuralScreen(models)]


@hookimpl
def register_matchers(models: Path | None) -> list[Matcher]:
    return [Style(models), Letters(models)]
