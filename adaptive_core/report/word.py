"""The report in Word. It is converted from the report's HTML, so the content is written once."""

import io
import json
import re
from collections import Counter
from datetime import UTC, datetime
from typing import Any

import docx
import lxml.html
import numpy as np
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Mm, Pt, RGBColor

from adaptive_core import progress
from adaptive_core.plots.on_paper import picture
from adaptive_core.report.exports.drawing import NOT_IN_XML

# In inches.
_TEXT_WIDTH, _CELL_MARGINS, _WIDE_FIGURE, _NARROW_FIGURE, _TALLEST_FIGURE = 6.7, 0.2, 6.4, 4.6, 8.5
_PIXELS_AN_INCH = 115
_LONGEST_UNBROKEN_TABLE = 24
_HEADINGS = {"h1": "Title", "h2": "Heading 1", "h3": "Heading 2"}
# A style's size in points, and its space below.
_STYLES = {"Normal": (10, 6), "Note": (8.5, 8), "Code": (8, 8), "Box": (10, 4), "Title": (20, 6)}
_STYLES |= {"Table Text": (8.5, 1), "Small Table Text": (7.5, 1), "Caption": (9.5, 3)}


def word_document(html: str) -> bytes:
    page = lxml.html.document_fromstring(NOT_IN_XML.sub(" ", html[: html.rindex("<noscript>")]))
    writer = _Writer(page.findtext(".//title"))
    for node in progress.track(list(page.body), "Writing the Word file"):
        writer.write(node)
    writer.document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _add(parent: Any, tag: str, **attributes: str) -> Any:
    parent.append(child := OxmlElement(tag, {qn(f"w:{k}"): v for k, v in attributes.items()}))
    return child


def _field(paragraph: Any, instruction: str, shown: str) -> None:
    """A number that Word keeps up to date."""
    _add(paragraph._p, "w:fldSimple", instr=instruction).append(paragraph.add_run(shown)._r)


def _blank_document(title: str) -> Any:
    document = docx.Document()
    about, section, styles = document.core_properties, document.sections[0], document.styles
    about.title, about.author, about.comments = title[:255], "", ""
    about.created = about.modified = datetime.now(UTC)
    section.page_width, section.page_height = Mm(210), Mm(297)
    section.left_margin = section.right_margin = Mm(20)
    section.top_margin = section.bottom_margin = Mm(20)
    for name, (size, below) in _STYLES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        if name == "Box":
            _add(styles[name].element.get_or_add_pPr(), "w:shd", val="clear", fill="F3F4F6")
        styles[name].font.size, styles[name].paragraph_format.space_after = Pt(size), Pt(below)
    styles["Normal"].font.name, styles["Code"].font.name = "Arial", "Courier New"
    styles["Normal"].paragraph_format.line_spacing = 1.05
    styles["Caption"].font.color.rgb = RGBColor(0, 0, 0)
    styles["Caption"].paragraph_format.keep_with_next = True
    styles["Caption"].paragraph_format.space_before = Pt(10)
    for name in ("Note", "Table Text", "Small Table Text"):
        styles[name].paragraph_format.space_before = Pt(2)
    rules = styles.add_style("Rules", WD_STYLE_TYPE.TABLE)
    rules.base_style = styles["Normal Table"]
    borders = _add(_add(rules.element, "w:tblPr"), "w:tblBorders")
    for side, colour in (("top", "000000"), ("bottom", "000000"), ("insideH", "D0D3D8")):
        _add(borders, f"w:{side}", val="single", sz="4", color=colour)
    footer = section.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    _field(footer, "PAGE", "1")
    return document


def _fill(paragraph: Any, node: Any, bold: bool = False) -> None:
    """With white space collapsed, as a browser does."""
    strong = {text for each in node.iter("strong") for text in each.itertext()}
    after_space = True
    for piece in node.itertext():
        text = re.sub(r"[ \t\r\n]+", " ", piece)
        if text := text.lstrip(" ") if after_space else text:
            paragraph.add_run(text).bold = bold or piece in strong or None
            after_space = text.endswith(" ")


def _within(node: Any, name: str) -> bool:
    return any(name in each.classes for each in (node, *node.iterancestors()))


class _Writer:
    def __init__(self, title: str) -> None:
        self.document, self.numbers = _blank_document(title), Counter[str]()

    def write(self, node: Any) -> None:
        if node.tag in _HEADINGS:
            _fill(self.document.add_paragraph(style=_HEADINGS[node.tag]), node)
        elif node.tag in ("p", "li"):
            self._paragraph(node)
        elif node.tag == "pre":
            self.document.add_paragraph(node.text_content(), "Code")
        elif node.tag == "table":
            self._table(node)
        elif node.tag == "figcaption":
            self._caption("Figure", node)
        elif "chart" in node.classes:
            self._chart(node)
        else:
            for child in node:
                self.write(child)

    def _paragraph(self, node: Any) -> None:
        style = "Box" if _within(node, "box") else "Note" if _within(node, "note") else None
        parent = node.getparent()
        paragraph = self.document.add_paragraph(
            style="List Bullet" if parent.tag == "ul" else style
        )
        if parent.tag == "ol":
            paragraph.add_run(f"{parent.index(node) + 1}. ")
        _fill(paragraph, node)

    def _caption(self, kind: str, node: Any) -> None:
        self.numbers[kind] += 1
        paragraph = self.document.add_paragraph(f"{kind} ", "Caption")
        _field(paragraph, f"SEQ {kind}", str(self.numbers[kind]))
        paragraph.add_run(". ")
        _fill(paragraph, node)

    def _chart(self, node: Any) -> None:
        chart = json.loads(node.get("data-figure"))
        width = _NARROW_FIGURE if _within(node, "beside") else _WIDE_FIGURE
        height = min(chart["layout"]["height"] / _PIXELS_AN_INCH, _TALLEST_FIGURE)
        paragraph, content = self.document.add_paragraph(), picture(chart, width, height)
        image = paragraph.add_run().add_picture(io.BytesIO(content), width=Inches(width))
        image._inline.docPr.set("descr", node.getprevious().text_content())
        paragraph.paragraph_format.keep_with_next = node.getnext() is not None

    def _table(self, node: Any) -> None:
        self._caption("Table", node.find("caption"))
        rows = [list(row) for row in node.iter("tr")]
        table = self.document.add_table(len(rows), len(rows[0]), "Rules")
        table.autofit = False
        style = self.document.styles["Small Table Text" if _within(node, "dense") else "Table Text"]
        widths = _widths(
            [[cell.text_content() for cell in row] for row in rows], style.font.size.pt
        )
        for column, width in zip(table.columns, widths, strict=True):
            column.width = width
        for at, (row, sources) in enumerate(zip(table.rows, rows, strict=True)):
            for setting in ("w:cantSplit", *(["w:tblHeader"] if not at else [])):
                _add(row._tr.get_or_add_trPr(), setting)
            is_held = not at or (at + 1 < len(rows) <= _LONGEST_UNBROKEN_TABLE)
            for cell, source, width in zip(row.cells, sources, widths, strict=True):
                cell.width, paragraph = width, cell.paragraphs[0]
                # Assigning the style itself would search all the styles again for each cell.
                paragraph._p.style = style.style_id
                paragraph.paragraph_format.keep_with_next = is_held
                _fill(paragraph, source, bold=not at)
        if node.getnext() is None:
            self.document.add_paragraph(style="Table Text")


def _widths(rows: list[list[str]], size: float) -> list[Inches]:
    """Each column gets room for its longest word, and long cells share what is left."""
    columns, letter = list(zip(*rows, strict=True)), 0.56 * size / 72
    words = np.array([max(len(w) for text in each for w in text.split(" ")) for each in columns])
    lengths = np.array([max(map(len, each[1:]), default=0) for each in columns]).clip(1, 60)
    for longest in range(30, 0, -1):
        needed = _CELL_MARGINS + letter * words.clip(5, longest)
        if needed.sum() <= _TEXT_WIDTH:
            break
    wanted = (letter * lengths + _CELL_MARGINS - needed).clip(0.1)
    return list(map(Inches, needed + (_TEXT_WIDTH - needed.sum()) * wanted / wanted.sum()))
