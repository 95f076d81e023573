"""SPSS, Stata and SAS files, with their value labels."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from subprocess import DEVNULL, PIPE
from typing import Any

import numpy as np
import pandas as pd

from adaptive_core import progress
from adaptive_core.files.cells import GAP_WORDS, looks_like_number
from adaptive_core.files.columns import Column, Table
from adaptive_core.files.formats import readstat_process
from adaptive_core.files.formats.encodings import guess_notes
from adaptive_core.files.formats.frames import read_frame
from adaptive_core.files.labelled_gaps import labelled_gaps
from adaptive_core.files.names import key, listing, tidy
from adaptive_core.locations import PACKAGE_FOLDER

_POLL_SECONDS = 0.1


def _with_labels_as_cells(cells: Any, labels: dict[Any, str]) -> Any:
    """Text codes such as 250.1 and 250.10 get their labels before they can be read as numbers."""
    codes = [code.strip() for code in labels if isinstance(code, str)]
    numbers = [code for code in codes if looks_like_number(code)]
    if len({int(code) for code in numbers if code.isdecimal()}) == len(numbers):
        return cells
    return [tidy(labels.get(cell, "")) or cell for cell in cells]


def _labelled(column: Column, labels: dict[Any, str]) -> Column:
    numbered = {
        float(code): tidy(label) for code, label in labels.items() if not isinstance(code, str)
    }
    # A blank label names nothing, so its code stands for it. A label such as "Missing" is a gap.
    numbered = {code: label for code, label in numbered.items() if label}
    gaps = [code for code, label in numbered.items() if key(label) in GAP_WORDS]
    named = {tidy(code): tidy(label) for code, label in labels.items() if isinstance(code, str)}
    for code, label in named.items():
        if code.isdecimal() and label:
            numbered[float(code)] = label
    words = tuple(named.get(word) or word for word in column.words)
    kept = {code: label for code, label in numbered.items() if code not in gaps}
    return replace(column, value_labels=kept, words=words).blanked(np.isin(column.numbers, gaps))


def _in_own_process(request: readstat_process.Request) -> Any:
    command = [sys.executable, "-P", "-m", readstat_process.__name__]
    # A clone that is run without being installed is on no path that a new process searches.
    paths = [str(PACKAGE_FOLDER.parent), os.environ.get("PYTHONPATH")]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
    with (
        ThreadPoolExecutor(1) as pool,
        subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=env) as process,
    ):
        exchange = pool.submit(process.communicate, pickle.dumps(request))
        try:
            while not wait([exchange], _POLL_SECONDS).done:
                progress.report(label=f"Reading {request.name}")
        finally:
            process.kill()
            wait([exchange])
    if process.returncode:
        raise ValueError("it stopped part of the way through")
    result = pickle.loads(exchange.result()[0])
    if isinstance(result, Exception):
        raise result
    return result


def read_package_file(
    content: bytes, name: str, kind: str, decimal: str | None, catalog: bytes | None = None
) -> Table:
    request = readstat_process.Request(content, name, kind, catalog)
    read = readstat_process.Contents(*_in_own_process(request))
    labels = {title: read.labels.get(title, {}) for title in read.columns}
    cells = {title: _with_labels_as_cells(read.columns[title], labels[title]) for title in labels}
    table = read_frame(pd.DataFrame(cells), name, decimal, read.singles)
    columns = tuple(
        replace(_labelled(column, labels.get(column.name, {})), is_date=column.name in read.dates)
        for column in table.columns
    )
    notes = guess_notes(read.guessed_encoding)
    if gaps := [f"{c.name}: {c.label(code)}" for c in columns for code in labelled_gaps(c)]:
        notes.append(f"these labelled codes are read as gaps: {listing(gaps)}.")
    return replace(table, columns=columns).with_notes(*notes)
