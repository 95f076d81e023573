"""SPSS, Stata and SAS files, with their value labels."""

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
from adaptive_core.data.cells import GAP_WORDS
from adaptive_core.data.columns import Column, Table
from adaptive_core.data.formats import readstat_process
from adaptive_core.data.formats.frames import read_frame
from adaptive_core.data.names import key, tidy

_POLL_SECONDS = 0.1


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
    with (
        ThreadPoolExecutor(1) as pool,
        subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as process,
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
    cells, labels, singles = _in_own_process(readstat_process.Request(content, name, kind, catalog))
    table = read_frame(pd.DataFrame(cells), name, decimal, singles)
    columns = tuple(_labelled(column, labels.get(column.name, {})) for column in table.columns)
    return replace(table, columns=columns)
