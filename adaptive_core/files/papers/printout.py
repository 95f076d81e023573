"""Text whose columns are set with spaces, as a console prints it or a PDF copies it, as cells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import mode

import numpy as np

from adaptive_core.files.names import key
from adaptive_core.files.papers.cells import read_cell
from adaptive_core.files.papers.headings import (
    INTERCEPTS,
    LIMITS,
    STATISTICS,
    Holds,
    holds,
    names_an_effect,
)

Grid = list[list[str]]
_LONGEST_LINE = 400
_GLUE = "\x00"
# Spaces that lie inside one cell.
_INSIDE_CELL = re.compile(
    r"[(\[][-−–\d.,·][^()\[\]]*[)\]]|\(9\d ?% [^()]*\)|(?<=\d) (?:to|[-–—]) (?=[-−\d.])"
    r"|(?<=\d), +(?=[-−\d.])|(?<=\de[-+]) (?=\d)|(?<=[<>]) (?=[\d.])"
    r"|(?<![^ ][ \d.])[01](?:\.0+)? +[(\[](?:ref|base|omit|empty)",
    re.IGNORECASE,
)
_WITH_INTERVAL = re.compile(rf"{_INSIDE_CELL.pattern}|(?<=\d) (?=[(\[][-−–\d.])", re.IGNORECASE)
_INSIDE_HEADING = re.compile(
    r" (?=err|val|ratio|conf(?:\.|idence)? |interval|limit|bound|%|>|0?\.9\d\b|\((?:uni|multi))"
    r"|\b(?:(?:un)?adjusted|crude|(?:uni|multi)vari\w+|point|robust|log|regression|dependent:) "
    r"|\bwald (?=z|chi|stat)|(?<=[%>]) (?=wald|chi|c\.?i\b|\|)|\b(?:lower|upper) (?=9\d)",
    re.IGNORECASE,
)
# Stata's bar between its terms and its numbers, but not those of P>|z|.
_BAR = re.compile(r"(?<!\|\w)[|│](?= |$)")
_RULE = re.compile(r"[-=_+|: ─━│┼]*")


@dataclass(frozen=True)
class _Token:
    text: str
    start: int
    end: int


def _tokens(line: str, inside: re.Pattern[str]) -> list[_Token]:
    glued = inside.sub(lambda match: match[0].replace(" ", _GLUE), line)
    tokens: list[_Token] = []
    for match in re.finditer(r'"[^"]*"|\S+', glued):
        # Stars after a number mark its significance; after a name they are part of a product.
        if match[0].strip("*") or (tokens and read_cell(tokens[-1].text).is_word):
            tokens.append(_Token(match[0].replace(_GLUE, " ").strip('"'), *match.span()))
    return tokens


def _numbers_at_end(tokens: Sequence[_Token]) -> int:
    """How many tokens at the end of a line are not words, if they hold two numbers or more."""
    cells = [read_cell(token.text) for token in tokens]
    tail = cells[max((at + 1 for at, cell in enumerate(cells) if cell.is_word), default=0) :]
    return len(tail) * (sum(cell.has_number + bool(cell.limits) for cell in tail) > 1)


def _is_header(line: str) -> bool:
    texts = [token.text for token in _tokens(line, _INSIDE_HEADING)]
    has_decimals = any(
        "." in text and read_cell(text).has_number for text in texts if not holds(text)
    )
    known = sum(holds(text) in STATISTICS for text in texts)
    return known > 1 and names_an_effect(texts) and not has_decimals and "=" not in line


def _body_end(lines: Sequence[str], start: int, stop: int) -> int:
    """Where the rows end: after the last that is like the first ones, and any that touch it."""
    counts = [_numbers_at_end(_tokens(line, _INSIDE_CELL)) for line in lines[start:stop]]
    if not any(counts):
        return start
    usual = mode([count for count in counts if count][:3])
    end, is_open = start, True
    for at, count in enumerate(counts, start):
        tokens = _tokens(lines[at], _INSIDE_CELL)
        is_intercept = len(tokens) > 1 and key(tokens[0].text) in INTERCEPTS
        # A row of fewer numbers counts if it touches the others, unless it reads "AIC: 1192".
        is_short = (
            len(tokens) > 1 and not read_cell(tokens[-1].text).is_word and ":" not in lines[at]
        )
        if count == usual or is_intercept or (count and is_open) or (is_short and at == end):
            end, is_open = at + 1, True
        elif not tokens and end > start:
            is_open = False
    return end


def _columns(rows: Sequence[Sequence[_Token]]) -> list[tuple[int, int]]:
    """The stretches between the positions that are blank in every row, phrases kept whole."""
    used = np.zeros(_LONGEST_LINE + 2, int)
    for row in rows:
        for token in row:
            used[token.start + 1 : token.end + 1] = 1
        for token, after in pairwise(row):
            if after.start == token.end + 1 and read_cell(after.text).is_word:
                used[after.start] = 1
    edges = np.flatnonzero(np.diff(used)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _by_position(tokens: Sequence[_Token], columns: Sequence[tuple[int, int]]) -> list[list[str]]:
    """Each token under the column that it most overlaps, or else the next one to its right."""
    cells: list[list[str]] = [[] for _ in columns]
    for token in tokens:
        overlaps = [min(token.end, end) - max(token.start, start) for start, end in columns]
        under = [at for at, overlap in enumerate(overlaps) if overlap > 0]
        following = next((at for at, (_, end) in enumerate(columns) if end > token.start), -1)
        spans_limits = len(under) > 1 and holds(token.text) is Holds.INTERVAL
        at = under[-2] if spans_limits else max(under, key=overlaps.__getitem__, default=following)
        cells[at].append(token.text)
    return cells


def _aligned(above: str, header: str, body: Sequence[str]) -> Grid:
    """For columns that line up. A heading may be stacked, with its upper part indented `above`."""
    rows = [_tokens(line, _WITH_INTERVAL) for line in body]
    columns = _columns([row for row in rows if _numbers_at_end(row)])

    def cells(tokens: Sequence[_Token]) -> list[str]:
        return [" ".join(texts) for texts in _by_position(tokens, columns)]

    return [
        cells(_tokens(above, _INSIDE_HEADING)) if above.startswith("   ") else [above],
        cells(_tokens(header, _INSIDE_HEADING)),
        *(
            [line.strip()] if all(read_cell(token.text).is_word for token in row) else cells(row)
            for row, line in zip(rows, body, strict=True)
        ),
    ]


def _in_order(above: str, header: str, body: Sequence[str]) -> Grid:
    """For text that has lost its alignment: the last tokens of a row go with the last headings."""
    names = [token.text for token in _tokens(header, _INSIDE_HEADING)]
    first = next(at for at, name in enumerate(names) if holds(name) not in (None, Holds.TERM))
    rows = [[token.text for token in _tokens(line, _INSIDE_CELL)] for line in body]
    headings = names[first:]
    intervals = [at for at, name in enumerate(headings) if holds(name) in LIMITS]
    if len(intervals) == 1 and not any(read_cell(text).limits for row in rows for text in row):
        headings.insert(intervals[0] + 1, "")  # One heading stands over both limits.
    grid = [[above], [" ".join(names[:first]), *headings]]
    for row in rows:
        words = max((at + 1 for at, text in enumerate(row) if read_cell(text).is_word), default=1)
        label = max(words, len(row) - len(headings))
        grid.append([" ".join(row[:label]), *row[label:]])
    return grid


def _unnumbered(body: Sequence[str]) -> list[str]:
    """The lines with blanks for their row numbers, if they have those."""
    filled = [line.split()[0].rstrip(":") for line in body if line.strip()]
    if filled not in ([str(n + first) for n in range(len(filled))] for first in (0, 1)):
        return list(body)
    return [re.sub(r"^ *\S+", lambda number: " " * len(number[0]), line) for line in body]


def _unwrapped(lines: list[str]) -> list[str]:
    """R goes on with a wide table below, under other headings and with the same row names."""
    names = [line.split(" ", 1)[0] for line in lines]
    for head in range(len(lines) - 2, 0, -1):
        if names[head] or not lines[head]:
            continue
        count = next((n for n in range(head) if not names[head - n - 1]), 0)
        first, rows = head - count - 1, range(head + 1, head + count + 1)
        if (
            count
            and lines[head].split() != lines[first].split()
            and names[first + 1 : head] == names[rows.start : rows.stop]
        ):
            width, skipped = max(map(len, lines[first:head])), max(map(len, names[first:head]))
            for at in range(count + 1):
                lines[first + at] = lines[first + at].ljust(width) + lines[head + at][skipped:]
                lines[head + at] = ""
    return lines


def printed_grids(text: str) -> Iterator[Grid]:
    """A row of cells for each line, by position and then by order. Prose is a single cell."""
    bare = re.sub(r"(?m)^(##|#>) ?", "", text).expandtabs()
    bare = re.sub(r"(?<= )_t(?= +\|)", "  ", bare)  # Stata's name for a time is no t statistic.
    lines = [_BAR.sub(" ", line) for line in ["", *bare.splitlines()]]
    lines = _unwrapped(["" if _RULE.fullmatch(x) or "<dbl>" in x else x for x in lines])
    lines = [line[:_LONGEST_LINE] for line in lines]
    starts = [at for at, line in enumerate(lines) if _is_header(line)]
    ends = {at: _body_end(lines, at + 1, stop) for at, stop in pairwise([*starts, len(lines)])}
    is_spaced = any("  " in line.strip() for at, end in ends.items() for line in lines[at:end])
    for split in (_aligned, _in_order) if is_spaced else (_in_order,):
        grid = [[line.strip()] for line in lines]
        for at, end in ends.items():
            if any(_numbers_at_end(_tokens(line, _INSIDE_CELL)) for line in lines[at + 1 : end]):
                rows = split(lines[at - 1], lines[at], _unnumbered(lines[at + 1 : end]))
                top = at if at in ends.values() else at - 1
                grid[top:end] = rows[top - end :]
        yield grid[1:]
