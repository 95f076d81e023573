"""What the files leave open, with the keywords that would settle it."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from adaptive_core.errors import InputError
from adaptive_core.files.choices import Choices
from adaptive_core.files.names import find, key
from adaptive_core.files.options import command_arguments


@dataclass(frozen=True)
class Answer:
    """One way to settle a question: in words, and as keywords to add to the call that asked."""

    label: str
    keywords: Mapping[str, Any]


class Question(InputError):
    """The input can be read in several ways. The message lists them as options of a command.

    Attributes:
        text: The question.
        answers: Each has a `label`, and the `keywords` to add to the call that asked.
    Example:
        >>> try:
        ...     ac.load_study("new.csv", "died", historical="old.csv")
        ... except ac.Question as error:
        ...     print(error.text, [answer.keywords for answer in error.answers])
    """

    def __init__(self, text: str, answers: Sequence[Answer]) -> None:
        options = [
            f"\n  {shlex.join(command_arguments(answer.keywords))}    {answer.label}"
            for answer in answers
        ]
        super().__init__(text + "".join(options))
        self.text, self.answers = text, tuple(answers)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.text, self.answers)


def ask(
    choices: Choices,
    topic: str,
    text: str,
    options: Mapping[str, str],
    others: Sequence[Answer] = (),
) -> str:
    """The user's answer on `topic`, or else a `Question`. `options` has each answer's label.

    The `others` are answers that change an option, so that the question no longer arises.
    """
    topic = topic.replace("=", " ")  # The command line splits TOPIC=ANSWER there.
    given = find(topic, choices.answers)
    if given is not None:
        wanted = key(choices.answers[given])
        if answer := next((option for option in options if key(option) == wanted), None):
            return answer
    own = (Answer(label, {"answers": {topic: option}}) for option, label in options.items())
    raise Question(text, [*own, *others])
