"""Everything that defines a study, as files and plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from adaptive_core.errors import InputError
from adaptive_core.files.choices import OPTIONS, Choices
from adaptive_core.files.tables import Upload, as_upload
from adaptive_core.study.cohort import content_hash
from adaptive_core.study.examples import example_study
from adaptive_core.study.load import check_one_history, load_study
from adaptive_core.study.study import Study


@dataclass(frozen=True, eq=False, kw_only=True)
class Inputs:
    """The name of an `example`, or else the user's files and choices."""

    example: str | None = None
    current: Upload | None = None
    history: Upload | None = None
    is_model: bool = False
    choices: Choices = field(default_factory=Choices)

    @classmethod
    def of(
        cls,
        current: Any,
        outcome: str,
        *,
        historical: Any = None,
        historical_model: Any = None,
        **choices: Any,
    ) -> "Inputs":
        """From the arguments of `load_study`."""
        history = check_one_history(historical, historical_model)
        return cls(
            current=as_upload(current, "current"),
            history=as_upload(history, "historical"),
            is_model=historical is None,
            choices=Choices(outcome=outcome, **choices),
        )

    @cached_property
    def fingerprint(self) -> str:
        files = [file and file.fingerprint for file in (self.current, self.history)]
        return content_hash(repr(self), files)

    @property
    def has_files(self) -> bool:
        return self.current is not None or self.history is not None

    @property
    def options(self) -> dict[str, Any]:
        """As `Study.options`."""
        role = "historical_model" if self.is_model else "historical"
        files = {"current": self.current, role: self.history}
        return {name: file.name for name, file in files.items() if file} | self.choices.changed()

    def changed(self, **changes: Any) -> "Inputs":
        """These inputs with other values for their own fields or for those of `choices`."""
        chosen = {name: changes.pop(name) for name in OPTIONS if name in changes}
        inputs = replace(self, **changes)
        return replace(inputs, choices=replace(inputs.choices, **chosen))

    def answered(self, keywords: Mapping[str, Any]) -> "Inputs":
        """These inputs with the `keywords` of an answer to a `Question`."""
        return replace(self, choices=self.choices.answered(keywords))

    def study(self) -> Study:
        if self.example is not None:
            return example_study(self.example)
        if self.current is None or self.history is None:
            raise InputError("The analysis needs the current patients and a history.")
        return load_study(
            self.current,
            historical=None if self.is_model else self.history,
            historical_model=self.history if self.is_model else None,
            **vars(self.choices),
        )
