"""A small simulated clinic, and the forms in which people save it."""

import io

import numpy as np
import pandas as pd
import pyreadstat
from scipy.special import expit

from adaptive_core.files.labelled_gaps import without_labelled_gaps
from adaptive_core.files.tables import Upload, open_table
from adaptive_core.inference.diagnostics import Diagnostics
from adaptive_core.results.fit import Fit
from adaptive_core.study.load import load_cohort

SEVERITIES = ["None", "Mild", "Severe"]


def read_table(source, **options):
    """What a file was read as: floats for a column of plain numbers, and text for any other."""
    table, series = open_table(source, **options), {}
    for column in map(without_labelled_gaps, table.columns):
        table.check_decimal_mark(column)
        series[column.name] = pd.Series(column.numbers)
        if column.word_counts or column.value_labels:
            texts = [column.text(row) for row in range(len(table))]
            series[column.name] = pd.Series(texts, dtype="str").where(column.is_filled)
    return pd.DataFrame(series)


def patients(count=160, seed=0):
    random = np.random.default_rng(seed)
    age = random.normal(65, 10, count).round()
    crp = np.exp(random.normal(1.5, 0.8, count)).round(1) + 0.1
    male = random.random(count) < 0.55
    severity = random.choice(3, count, p=[0.3, 0.45, 0.25])
    linear = -1.6 + 0.06 * (age - 65) + 0.5 * male + 0.6 * severity + 0.4 * np.log(crp / 4)
    return pd.DataFrame(
        {
            "died": (random.random(count) < expit(linear)).astype(int),
            "age": age,
            "sex": np.where(male, "male", "female"),
            "severity": np.array(SEVERITIES)[severity],
            "crp": crp.round(1),
        }
    )


def history(count=500):
    return patients(count, seed=1).drop(columns="crp")


def awkward_rows(count=160, seed=0):
    """With gaps, and with names that a spreadsheet or a formula could take for something else."""
    rows = patients(count, seed)
    rows.loc[:5, "crp"] = np.nan
    rows.loc[4:9, "severity"] = None
    first, second, third = np.random.default_rng(seed + 9).normal(size=(3, count))
    return rows.assign(**{"=1+1": first, "Cups per day": second, "se": third})


def made_up_fit(count=160):
    """Random draws on a real encoder, for tests that need no sampler."""
    terms = ["log(crp)", "rcs(age,50,65,80)", "age:sex", "cut(Cups per day,-1,1)"]
    encoder = load_cohort(awkward_rows(count), "died", terms=terms).encoder
    draws = np.random.default_rng(0).normal(0.002, 0.01, (2, 40, len(encoder.terms) + 2))
    hyperparameters = {"phi": draws[..., 1]}
    diagnostics = Diagnostics(0, 1.0, 500.0)
    return Fit(encoder, draws[..., 0], draws[..., 2:], hyperparameters, diagnostics, {"seed": 1})


def text(content, name="table.csv"):
    return Upload(name, content.encode())


def workbook(**sheets):
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="openpyxl") as writer:
        for title, frame in sheets.items():
            frame.to_excel(writer, sheet_name=title, index=False, startrow=2, startcol=1)
            writer.sheets[title]["A1"] = "Cardiology audit, exported on Monday"
    return Upload("table.xlsx", buffer.getvalue())


def _through_package(write, frame, folder, *, labelled=True):
    coded, labels = frame.copy(), {}
    for name in frame.select_dtypes(exclude="number") if labelled else ():
        codes, levels = pd.factorize(frame[name])
        coded[name] = np.where(codes < 0, np.nan, codes + 1)
        labels[name] = dict(enumerate(levels, start=1))
    path = folder / "table"
    write(coded, str(path), **({"variable_value_labels": labels} if labels else {}))
    return path.read_bytes()


def _titled(frame):
    header, *rows = frame.to_csv(index=False).splitlines()
    spaced = [row.replace(",", " , ") for row in rows]
    lines = ["Audit of 2024", "Exported:,today", "", header, spaced[0], "", *spaced[1:], ",,"]
    return "\r\n".join(lines).encode()


FORMS = {
    "csv": lambda f, _: f.to_csv(index=False).encode(),
    "semicolons": lambda f, _: f.to_csv(index=False, sep=";", decimal=",").encode("cp1252"),
    "quoted commas": lambda f, _: f.to_csv(index=False, decimal=",").encode("utf-8-sig"),
    "tabs in UTF-16": lambda f, _: f.to_csv(index=False, sep="\t").encode("utf-16"),
    "bars": lambda f, _: f.to_csv(index=False, sep="|", na_rep="NA").encode(),
    "titled": lambda f, _: _titled(f),
    "xlsx": lambda f, _: workbook(data=f).content,
    "parquet": lambda f, _: f.to_parquet(),
    "spss": lambda f, folder: _through_package(pyreadstat.write_sav, f, folder),
    "stata": lambda f, folder: _through_package(pyreadstat.write_dta, f, folder),
    "sas": lambda f, folder: _through_package(pyreadstat.write_xport, f, folder, labelled=False),
}


def saved_as(form, frame, folder):
    return Upload(form, FORMS[form](frame, folder))


def by_term(cohort):
    """The design matrix under folded names, in a fixed column order."""
    names = [term.casefold() for term in cohort.terms]
    return pd.DataFrame(cohort.matrix, columns=names).assign(outcome=cohort.y).sort_index(axis=1)
