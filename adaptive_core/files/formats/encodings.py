"""Bytes to text."""

from adaptive_core.errors import InputError

_WESTERN = "cp1252"
# Not the Korean cp949, which takes °C and µg for syllables.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(_WESTERN, "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "mac_roman"),
    *("gb18030", "cp932", "big5"),
)
# A lone ² or £ among numbers is in no language, and fits several encodings about this badly.
_NO_EVIDENCE = 0.025


def as_text(content: bytes, name: str) -> tuple[str, str | None]:
    """The text, and the encoding that it was taken to have, if that was a guess."""
    import chardet

    found = chardet.detect(
        content, max_bytes=len(content) or 1, include_encodings=_ENCODINGS, compat_names=False
    )
    encoding = (found["confidence"] > _NO_EVIDENCE and found["encoding"]) or _WESTERN
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(f"{name} is not a table in a known format or text encoding.") from None
    return text, None if text.isascii() or encoding.startswith("utf") else encoding


def guess_notes(encoding: str | None) -> list[str]:
    note = f"read in the encoding {encoding}. If a name looks wrong, save the file as UTF-8."
    return [note] if encoding else []
