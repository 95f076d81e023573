"""The change in a measurement that an effect is given for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    """How much of a measurement an odds ratio is for, such as 10 years."""

    size: float
    unit: str = ""

    def __str__(self) -> str:
        return f"{self.size:.10g}{'' if self.unit == '%' else ' '}{self.unit}".strip()
