"""Failures whose message is written for the user."""

from collections.abc import Collection
from numbers import Integral


class AdaptiveBayesError(Exception):
    """A failure that is shown as its message, without a traceback.

    Example:
        >>> try:
        ...     ac.fit(study)
        ... except ac.AdaptiveBayesError as error:
        ...     print(error)
    """


class InputError(AdaptiveBayesError, ValueError):
    """The data or a setting cannot be used.

    Example:
        >>> try:
        ...     ac.Prior(phi_sd=-1)
        ... except ac.InputError as error:
        ...     print(error)
    """


class SetupError(AdaptiveBayesError, RuntimeError):
    """CmdStan could not be installed, or a program could not be compiled.

    Example:
        >>> try:
        ...     ac.fit(study)
        ... except ac.SetupError as error:
        ...     print(error)
    """


class SamplingError(AdaptiveBayesError, RuntimeError):
    """A sampler stopped before it had finished. A fit that only fails its checks is returned.

    Example:
        >>> try:
        ...     ac.fit(study)
        ... except ac.SamplingError as error:
        ...     print(error)
    """


class Cancelled(BaseException):
    """The work is no longer wanted. Like KeyboardInterrupt, `except Exception` lets it pass."""


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def check_whole(name: str, value: object, low: int, high: int = 2**63) -> int:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        limits = f"from {low} to {high:,}" if high < 2**63 else f"of {low} or more"
        raise InputError(f"{name} must be a whole number {limits}, not {value!r}.")
    return int(value)
