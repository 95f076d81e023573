"""Everything that defines a study, as files and plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from adaptive_core.errors import InputError
from adaptive_core.files.choices import HOW_READ, OF_ONE_HISTORY, OPTIONS, Choices
from adaptive_core.files.tables import Upload, as_upload
from adaptive_core.study.cohort import content_hash
from adaptive_core.study.examples import example_study
from adaptive_core.study.given import (
    Given,
    given_histories,
    numbered_topic,
    study_options,
    without_history,
)
from adaptive_core.study.load import load_given
from adaptive_core.study.study import Study


@dataclass(frozen=True, eq=False, kw_only=True)
class Inputs:
    """The name of an `example`, or else the user's files and choices.

    `history` is the last or the only one, and any others are `earlier`. `wants_no_history` tells
    a study without one from a study that is not finished.
    """

    example: str | None = None
    current: Upload | None = None
    history: Upload | None = None
    is_model: bool = False
    earlier: tuple[Given, ...] = ()
    wants_no_history: bool = False
    choices: Choices = field(default_factory=Choices)

    @classmethod
    def of(
        cls,
        current: Any,
        outcome: str,
        *,
        historical: Any = None,
        historical_model: Any = None,
        histories: Sequence[Mapping[str, Any]] = (),
        **choices: Any,
    ) -> "Inputs":
        """From the arguments of `load_study`."""
        chosen = Choices(outcome=outcome, **choices)
        inputs = cls(current=as_upload(current, "current"), choices=chosen)
        given = [
            replace(each, source=as_upload(each.source, "historical"))
            for each in given_histories(historical, historical_model, histories)
        ]
        return inputs.with_histories(given) if given else replace(inputs, wants_no_history=True)

    def with_histories(self, given: Sequence[Given]) -> "Inputs":
        """The last one's own options go into `choices`, and the others keep theirs."""
        *others, last = given
        shared = {name: getattr(self.choices, name) for name in HOW_READ}
        earlier = tuple(replace(each, own={**shared, **each.own}) for each in others)
        inputs = replace(self, earlier=earlier, history=last.source, is_model=last.is_model)
        return inputs.changed(**last.own)

    def with_room_for_another(self) -> "Inputs":
        """The last history becomes an earlier one, and keeps what was said about it."""
        own = {name: getattr(self.choices, name) for name in OF_ONE_HISTORY}
        earlier = (*self.earlier, Given(self.history, self.is_model, own))
        answers = self.choices.answers
        if not self.earlier:
            answers = {numbered_topic(1, topic): answer for topic, answer in answers.items()}
        return self.changed(earlier=earlier, history=None, answers=answers, **dict.fromkeys(own))

    def without_earlier(self, index: int) -> "Inputs":
        earlier = (*self.earlier[:index], *self.earlier[index + 1 :])
        inputs = self.changed(
            earlier=earlier, answers=without_history(self.choices.answers, index + 1)
        )
        nothing: dict[str, Any] = {"match": {}, "drop_historical": (), "unmeasured": ()}
        return inputs if inputs.histories else inputs.changed(**nothing)

    def with_own(self, index: int, **options: Any) -> "Inputs":
        """With other values for the options of one of the `histories`."""
        if index == len(self.earlier):
            return self.changed(**options)
        earlier = list(self.earlier)
        earlier[index] = replace(earlier[index], own={**earlier[index].own, **options})
        return replace(self, earlier=tuple(earlier))

    @property
    def histories(self) -> tuple[Given, ...]:
        if self.history is None:
            return self.earlier
        own = {name: getattr(self.choices, name) for name in OF_ONE_HISTORY if self.earlier}
        return (*self.earlier, Given(self.history, self.is_model, own))

    @cached_property
    def fingerprint(self) -> str:
        files = (self.current, *(each.source for each in self.histories))
        return content_hash(repr(self), [file and file.fingerprint for file in files])

    @property
    def has_files(self) -> bool:
        return self.current is not None or bool(self.histories)

    @property
    def options(self) -> dict[str, Any]:
        """As `Study.options`."""
        alone: dict[str, Any] = dict.fromkeys(OF_ONE_HISTORY if self.earlier else ())
        return study_options(self.current, self.histories, replace(self.choices, **alone))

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
        if self.current is None or not (self.histories or self.wants_no_history):
            raise InputError("The analysis needs the current patients and a history.")
        return replace(load_given(self.current, self.histories, self.choices), options=self.options)
