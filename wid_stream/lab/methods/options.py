"""The choices that make one variant of the published method, as in `thesis:prototypes=10,aic=step`."""

from typing import Annotated, Any, Literal

import msgspec

from wid_stream.errors import UserError

Count = Annotated[int, msgspec.Meta(ge=1, le=2000)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e6)]


class Options(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The defaults change nothing about a matcher. docs/evaluate.md describes each."""

    kernel: Literal["exponential", "gaussian", "inverse", "hard"] = "exponential"
    beta: Positive | None = None
    metric: Literal["euclidean", "mahalanobis"] = "euclidean"
    distance: Literal["chi-square", "euclidean", "kl"] = "chi-square"
    aic: Literal["none", "step", "geometric", "sigmoid", "two-sided", "shares"] = "geometric"
    steepness: Positive | None = None
    enrolled_steepness: Positive | None = None
    prior: bool = True

    source: Literal["independent", "enrolled"] | None = None
    prototypes: Count | None = None
    per_letter: tuple[tuple[str, Count], ...] = ()
    alphabet: bool = True
    features: Literal["weighted", "plain"] = "weighted"

    only: str | None = None
    writer_weights: bool = False
    bigrams: Annotated[int, msgspec.Meta(ge=0, le=200)] = 0

    @classmethod
    def parse(cls, text: str) -> Options:
        given: dict[str, Any] = {"per_letter": []}
        for part in text.split(","):
            name, _, value = part.partition("=")
            if name.startswith("prototypes."):
                given["per_letter"].append((name.removeprefix("prototypes."), value))
            else:
                given[name.replace("-", "_")] = value
        try:
            return msgspec.convert(given, cls, strict=False)
        except msgspec.ValidationError as error:
            raise UserError(f"the options {text!r} are wrong: {error}; docs/evaluate.md lists them") from None

    @property
    def needs_prototypes(self) -> bool:
        """Whether the matcher's own will not do."""
        changed = self.metric != "euclidean" or self.features != "weighted" or not self.alphabet
        return bool(changed or self.source or self.prototypes or self.per_letter)

    def but(self, **changes: Any) -> Options:
        return msgspec.structs.replace(self, **changes)
