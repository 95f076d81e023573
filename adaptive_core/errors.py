"""Failures whose message is written for the user."""


class AdaptiveBayesError(Exception):
    """A failure that is shown as its message, without a traceback."""


class InputError(AdaptiveBayesError, ValueError):
    """The data or a setting cannot be used."""


class SetupError(AdaptiveBayesError, RuntimeError):
    """CmdStan could not be installed, or a program could not be compiled."""


class SamplingError(AdaptiveBayesError, RuntimeError):
    """A sampler stopped before it had finished."""


class Cancelled(BaseException):
    """The work is no longer wanted. Like KeyboardInterrupt, `except Exception` lets it pass."""
