"""Roll calls as Voteview publishes them: fixed-width .ord files, and tables of single votes."""

import re
from typing import NamedTuple

import numpy as np

from adaptive_core.errors import InputError
from adaptive_core.files.columns import Table
from adaptive_core.files.formats.encodings import as_text
from adaptive_core.files.limits import check_shape
from adaptive_core.files.names import number_text, tidy
from adaptive_core.files.tables import Upload
from adaptive_core.numerics.types import Array

# Congress, member number, state and district; state; party; two spare codes; name; votes.
# The state and the party share 11 characters, of which the party takes three or four.
_RECORD = re.compile(
    r"[ 0-9]{12}(?P<state>.{7}[^0-9]?)(?P<party>[ 0-9]{3,4})(?<=^.{23})..(?P<name>.{11})([0-9]+)"
)
_START = re.compile(rb"(\xef\xbb\xbf)?\s*[ 0-9]{12}[A-Z][^\r\n,;\t]{7}[ 0-9]{3}[^\r\n]{13}[0-9]")
_PARTIES = {"100": "Democrat", "200": "Republican", "328": "Independent"}
# Code 0 is "not a member", 1 to 3 are yes, 4 to 6 no, and 7 to 9 "present" or "not voting".
_MEANINGS = np.array([np.nan, 1, 1, 1, 0, 0, 0, np.nan, np.nan, np.nan])
_LONG_COLUMNS = ("icpsr", "rollnumber", "cast_code")


class RollCalls(NamedTuple):
    values: Array
    votes: list[str]
    members: list[str]
    parties: list[str] | None


def is_ord(file: Upload) -> bool:
    return file.name.lower().endswith(".ord") or bool(_START.match(file.content))


def read_ord(file: Upload) -> RollCalls:
    text = as_text(file.content, file.name)[0]
    records: list[re.Match[str]] = []
    for number, line in enumerate(text.rstrip("\x1a").splitlines(), start=1):
        if not line.strip():
            continue
        record = _RECORD.fullmatch(line.rstrip())
        if record is None:
            raise InputError(
                f"{file.name}, line {number} is not a Voteview record: 36 characters that describe "
                "the member, then one digit a vote."
            )
        if records and len(record[4]) != len(records[0][4]):
            raise InputError(
                f"{file.name}, line {number} has {len(record[4]):,} votes where the first has "
                f"{len(records[0][4]):,}. The file may be cut short, or hold two chambers."
            )
        records.append(record)
        check_shape(len(records), len(record[4]), file.name)
    if not records:
        raise InputError(f"{file.name} is empty.")
    digits = np.frombuffer("".join(record[4] for record in records).encode(), np.uint8) - ord("0")
    return RollCalls(
        _MEANINGS[digits].reshape(len(records), -1),
        [f"Vote {number + 1}" for number in range(len(records[0][4]))],
        [f"{tidy(record['name'])} ({tidy(record['state']).title()})" for record in records],
        [_PARTIES.get(r["party"].strip(), f"Party {r['party'].strip()}") for r in records],
    )


def is_long(table: Table) -> bool:
    return all(table.get(name) for name in _LONG_COLUMNS)


def pivot_votes(table: Table) -> RollCalls:
    """A table with one row for each member and roll call."""
    member, vote, code = (table[name] for name in _LONG_COLUMNS)
    for column in (member, vote):
        if np.isnan(column.numbers).any():
            raise table.cell_error(column, np.isnan(column.numbers), "is not a number.")
    unknown = ~np.isin(code.numbers, np.arange(len(_MEANINGS)))
    if unknown.any():
        raise table.cell_error(code, unknown, "is not one of Voteview's codes, 0 to 9.")
    for name in ("congress", "chamber"):
        part = table.get(name)
        if part is not None and part.distinct_count > 1:
            raise InputError(f"{table.name} holds more than one {name}. Keep the rows of one.")
    members, row = np.unique(member.numbers, return_inverse=True)
    votes, place = np.unique(vote.numbers, return_inverse=True)
    check_shape(len(members), len(votes), table.name)
    repeated = np.ones(len(table), bool)
    repeated[np.unique(row * len(votes) + place, return_index=True)[1]] = False
    if repeated.any():
        raise table.cell_error(member, repeated, "has already voted on this roll call.")
    values = np.full((len(members), len(votes)), np.nan)
    values[row, place] = _MEANINGS[code.numbers.astype(int)]
    names = [f"Vote {number_text(number)}" for number in votes]
    return RollCalls(values, names, [number_text(number) for number in members], None)
