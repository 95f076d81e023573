"""How effects and predictions are named, and on what scale they are shown."""

from typing import Any, ClassVar

import numpy as np

from adaptive_core.families.figures import ratio_texts, with_limits


class Wording:
    """The part of a `Family` that readers see. The defaults are for a risk, moved by ratios."""

    # The names of an effect, of its coefficient, of the linear predictor's scale and of the model.
    effect: ClassVar[str]
    coefficient: ClassVar[str]
    scale: ClassVar[str]
    model: ClassVar[str]
    # `mean`, as a reader would work it out from a "score".
    formula: ClassVar[str]
    # For a report's methods: what the model has besides its coefficients.
    in_methods: ClassVar[str] = ""

    prediction: ClassVar[str] = "risk"
    # What an effect raises or lowers.
    subject: ClassVar[str] = "risk"
    # Whether a prediction is a probability, which thresholds and counts of events need.
    is_risk: ClassVar[bool] = True
    # Whether effects multiply, and so belong on a log axis; and the value of no effect.
    has_ratios: ClassVar[bool] = True
    null: ClassVar[float] = 1.0

    @classmethod
    def effect_key(cls) -> str:
        """The effect's name in JSON and in tables for programs."""
        return cls.effect.replace(" ", "_")

    @staticmethod
    def as_effect(coefficients: Any) -> Any:
        """An array or a table of coefficients, on the scale that effects are shown on."""
        with np.errstate(over="ignore"):
            return np.exp(coefficients)

    @staticmethod
    def as_coefficient(effects: Any) -> Any:
        with np.errstate(divide="ignore"):
            return np.log(effects)

    @staticmethod
    def effect_texts(*coefficients: float) -> list[str]:
        """Effects that stand together, from their coefficients."""
        return ratio_texts(*coefficients)

    @classmethod
    def effect_text(cls, mean: float, low: float, high: float) -> str:
        """An effect with its interval, if it has one, from their coefficients."""
        if np.isnan(low):
            return cls.effect_texts(mean)[0]
        return with_limits(*cls.effect_texts(mean, low, high))
