"""A black-on-white figure as wide as a journal's page, built from the top down."""

import re
import textwrap
import unicodedata
from dataclasses import dataclass, field

from adaptive_core.report.exports.programs import render

WIDTH, MARGIN, LEFT, RIGHT, LINE = 720, 12, 190, 680, 13
_LETTER = 6.4
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def width_of(text: str) -> float:
    """Roughly, since the reader's program chooses the font."""
    wide = sum(c in "%@MWmw" or unicodedata.east_asian_width(c) in "WF" for c in text)
    return _LETTER * (len(text) + 0.8 * wide - 0.5 * sum(c in " .,:'()fijlrt" for c in text))


def wrapped(text: str, width: float) -> list[str]:
    return textwrap.wrap(text, max(1, int(width * len(text) / (width_of(text) or 1) + 1e-9)))


@dataclass
class Drawing:
    """`y` is how far down it has been filled."""

    title: str
    y: float = MARGIN
    texts: list[tuple[float, float, str, str, bool]] = field(default_factory=list)
    lines: list[tuple[float, float, float, float, str]] = field(default_factory=list)

    def text(
        self, x: float, y: float, text: str, anchor: str = "middle", bold: bool = False
    ) -> None:
        self.texts.append((x, y, NOT_IN_XML.sub(" ", text), anchor, bold))

    def line(self, x1: float, y1: float, x2: float, y2: float, colour: str = "black") -> None:
        self.lines.append((x1, y1, x2, y2, colour))

    def block(self, text: str, y: float, width: float, bold: bool = False) -> float:
        """Lines at the left margin, from `y` down. Gives where they end."""
        for line in wrapped(text, width):
            self.text(MARGIN, y := y + LINE, line, "start", bold)
        return y

    def paragraph(self, text: str, bold: bool = False) -> None:
        self.y = self.block(text, self.y, WIDTH - 2 * MARGIN, bold) + LINE / 2

    def svg(self) -> bytes:
        title = NOT_IN_XML.sub(" ", self.title)
        return render("drawing.svg", it=self, title=title, width=WIDTH, height=self.y + MARGIN)
