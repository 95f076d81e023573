"""What saved files share: JSON that says what it is, its version, and what wrote it."""

import json
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from adaptive_core.errors import AdaptiveBayesError, InputError
from adaptive_core.release import package_versions

HEADER = ("format", "version", "software")
_PACKAGES = ("cmdstanpy", "numpy", "pandas", "scipy")


def software_versions() -> dict[str, str]:
    return package_versions(*_PACKAGES) | {"python": platform.python_version()}


def json_text(value: Any) -> str:
    return json.dumps(value, default=lambda array: array.tolist())


def dump_document(kind: str, format_version: int, body: dict[str, Any]) -> bytes:
    header = (f"adaptive-bayes {kind}", format_version, software_versions())
    return json_text(dict(zip(HEADER, header, strict=True)) | body).encode()


@contextmanager
def parsed_document(content: bytes, name: str, kind: str, newest: int) -> Iterator[dict[str, Any]]:
    """The document. A wrong type or a missing entry met inside the block means it is damaged."""
    try:
        document = json.loads(content)
        is_ours = document["format"] == f"adaptive-bayes {kind}" and document["version"] >= 1
    except (ValueError, TypeError, KeyError, RecursionError):
        is_ours = False
    if not is_ours:
        raise InputError(f"{name} is not a saved {kind}, or is damaged or cut short.")
    if document["version"] > newest:
        raise InputError(
            f"{name} has format version {document['version']}, and this Adaptive Bayes reads "
            f"up to version {newest}. Update Adaptive Bayes."
        )
    try:
        yield document
    except AdaptiveBayesError:
        raise
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as e:
        cause = f"no entry {e}" if isinstance(e, KeyError) else e
        raise InputError(
            f"{name} is a damaged {kind} ({cause}). Use another copy, or save it again."
        ) from e
