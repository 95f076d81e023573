"""This release's number. It stands here because a clone can run without being installed."""

from importlib.metadata import version

NAME = "adaptive-bayes"
VERSION = "0.1.0"


def package_versions(*others: str) -> dict[str, str]:
    """Ours, then those of the `others`."""
    return {NAME: VERSION} | {name: version(name) for name in others}
