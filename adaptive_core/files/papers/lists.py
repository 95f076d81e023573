"""Models with one number a term, which show their layout less than a full table does."""

import re
from itertools import zip_longest

from adaptive_core.files.names import INTERCEPT, key
from adaptive_core.files.papers.cells import read_cell
from adaptive_core.files.papers.headings import INTERCEPTS
from adaptive_core.files.papers.printout import Grid

_LAST_CELL = re.compile(
    r"(.*?[^\s:=])(?:[:=]? |: ?| = )"
    r"([-−+<>]?[\d.,·]+(?:e[-+]?\d+)? ?(?:%|points?|pts?)?"
    r"|points|score|estimate|coef\w*|beta|(?:odds |hazard )ratio|[oh]r)"
    r"|((?:total )?(?:points|score)) (\D.+|\d+-\w+ .+)",
    re.IGNORECASE,
)
_ROW_NAMES = {"", "term", "variable", "model"}


def spaced_grid(text: str) -> Grid:
    """Cells that wide gaps part, or else a name and the one number that ends its line."""
    lines = [line for line in text.splitlines() if line.strip()]
    names, numbers = ([w for line in lines[at::2] for w in line.split()] for at in (0, 1))
    if len(names) == len(numbers) and INTERCEPT in names and _are_numbers(numbers):
        return [names, numbers]  # As R prints coef(fit), wrapped to the console's width.
    grid = []
    for line in text.splitlines():
        cells = re.split(r"(?<=\S)(?:\t|\s{2,})\s*", line.rstrip())
        found = _LAST_CELL.fullmatch(line.rstrip()[:300]) if len(cells) == 1 else None
        grid.append(list(filter(None, found.groups())) if found else cells)
    return grid


def _are_numbers(cells: list[str]) -> bool:
    return all(read_cell(cell).point and not read_cell(cell).limits for cell in cells)


def as_column(grid: Grid) -> Grid | None:
    """One wide row of numbers, or names and numbers with no heading, as a headed column."""
    rows = [row for row in grid if any(row)]
    numbered = [at for at, row in enumerate(rows) if any(_are_numbers([cell]) for cell in row[1:])]
    if len(numbered) == 1 and (at := numbered[0]):
        wide = zip_longest(*rows[at - 1 : at + 1], fillvalue="")
        pairs = [list(pair) for pair in wide if any(pair)]
        has_heading = key(pairs[0][0]) in _ROW_NAMES
        heading = pairs.pop(0)[1] if has_heading else ""
        if len(pairs) > 1 and _are_named_numbers(pairs):
            notes = [[" ".join(row)] for row in (*rows[: at - 1], *rows[at + 1 :])]
            named = ["term", heading if read_cell(heading).is_word else "estimate"]
            return [*notes, named, *pairs]
    pairs = [[cell for cell in row if cell] for row in rows]
    has_intercept = any(key(pair[0]) in INTERCEPTS for pair in pairs)
    is_list = len(pairs) > 1 and (has_intercept or any("." in pair[-1] for pair in pairs))
    return [["term", "estimate"], *pairs] if is_list and _are_named_numbers(pairs) else None


def _are_named_numbers(pairs: list[list[str]]) -> bool:
    return all(len(p) == 2 and read_cell(p[0]).is_word and _are_numbers(p[1:]) for p in pairs)
