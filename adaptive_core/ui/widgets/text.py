"""Users' text stays text."""

import re


def plain(text: object) -> str:
    """Escape `text` for Streamlit's Markdown, with its links, emoji, colours and maths."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(text))
    # Escapes alone do not stop links, emoji and arrows; an invisible word joiner does.
    return re.sub(r"(\\[:@<=>-]|www)(?=[^\s\d])", "\\1\u2060", escaped)


def on_page(message: object) -> str:
    """A message as Markdown, without the command-line options that it names in brackets."""
    text = getattr(message, "text", str(message))
    return plain(re.sub(r" \(--[a-z-]+( '.*?OLD->NEW'| [^()]*)?\)", "", text))
