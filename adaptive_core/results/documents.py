"""What saved files share: JSON that says what it is, its version, and what wrote it."""

import json
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from adaptive_core.errors import AdaptiveBayesError, InputError
from adaptive_core.release import package_versions

T = TypeVar("T")

_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
HEADER = ("format", "version", "software")
_PACKAGES = ("cmdstanpy", "numpy", "pandas", "scipy")


def software_versions() -> dict[str, str]:
    return package_versions(*_PACKAGES) | {"python": platform.python_version()}


def entries(value: Any, kind: Any = None) -> dict[str, Any]:
    """A dataclass's fields, or just those of its base class `kind`. No array is copied."""
    return {each.name: getattr(value, each.name) for each in fields(kind or value)}


def json_text(value: Any) -> str:
    return json.dumps(value, default=lambda v: entries(v) if is_dataclass(v) else v.tolist())


_schema: Any = cache(TypeAdapter)


def checked(kind: type[T], value: Any) -> T:
    """Parsed JSON as a `kind`, whose type annotations are its schema."""
    result: T = _schema(kind).validate_python(value, extra="forbid")
    return result


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"at {'.'.join(map(str, first['loc']))}: {first['msg']}"
    return f"no entry {error}" if isinstance(error, KeyError) else str(error)


def dump_document(kind: str, format_version: int, body: dict[str, Any]) -> bytes:
    header = (f"adaptive-bayes {kind}", format_version, software_versions())
    return json_text(dict(zip(HEADER, header, strict=True)) | body).encode()


@contextmanager
def parsed_document(content: bytes, name: str, kind: str, newest: int) -> Iterator[dict[str, Any]]:
    """The document. A wrong type or a missing entry met inside the block means it is damaged."""
    try:
        document = json.loads(content)
        is_ours = document["format"] == f"adaptive-bayes {kind}" and document["version"] >= 1
    except _DAMAGE:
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
    except _DAMAGE as error:
        raise InputError(
            f"{name} is a damaged {kind} ({_cause(error)}). Use another copy, or save it again."
        ) from error
