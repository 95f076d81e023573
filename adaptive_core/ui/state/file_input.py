"""A file that the session keeps, with its sheet, and the table in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import streamlit as st

from adaptive_core.errors import InputError
from adaptive_core.files.columns import Table
from adaptive_core.files.names import counted
from adaptive_core.files.papers.opening import as_model, open_paper
from adaptive_core.files.papers.paper import Paper
from adaptive_core.files.tables import Upload, open_table, sheet_names
from adaptive_core.results.analysis import is_analysis
from adaptive_core.study.likeness import Marks, paper_marks, table_marks
from adaptive_core.ui.state.binding import bound
from adaptive_core.ui.state.jobs import compute
from adaptive_core.ui.state.streamlit_internals import release_upload
from adaptive_core.ui.state.tab import note_files
from adaptive_core.ui.widgets.text import on_page, plain

FORMATS = "CSV, Excel, SPSS, Stata, SAS or Parquet"
WHERE_FILES_GO = "Files go only to the computer that runs this dashboard."
# The old model as the user typed or pasted it, which no file's name can be mistaken for.
TYPED_NAME, PASTED_NAME = "Typed table", "Pasted table"


@dataclass(frozen=True)
class Opened:
    """A file's table or the reason why it has none, and its sheets either way."""

    fingerprint: str
    table: Table | Paper | InputError
    sheets: Sequence[str]
    marks: Marks

    @property
    def is_model(self) -> bool:
        return isinstance(self.table, Paper)


def source_of(file: Upload, sheet: str | None) -> str:
    """The same for the same content, whatever its name, and for a typed table as it is edited."""
    return TYPED_NAME if file.name == TYPED_NAME else f"{file.digest} {sheet}"


def _open(file: Upload, sheet: str | None, decimal: str | None, may_be_model: bool) -> Opened:
    fingerprint, sheets = f"{file.fingerprint} {sheet} {decimal} {may_be_model}", []
    source = source_of(file, sheet)
    try:
        if is_analysis(file):
            raise InputError(f"{file.name} is a saved analysis. Open it on the Data page.")
        sheets = sheet_names(file)
        read = open_paper if file.name in (TYPED_NAME, PASTED_NAME) else as_model
        if may_be_model and (model := read(file, sheet)):
            # Typing says nothing of any file, however alike the two are.
            marks = Marks(source) if source == TYPED_NAME else paper_marks(source, model)
            return Opened(fingerprint, model, sheets, marks)
        table = open_table(file, sheet=sheet, decimal=decimal)
        return Opened(fingerprint, table, sheets, table_marks(source, table))
    except InputError as error:
        return Opened(fingerprint, error.with_traceback(None), sheets, Marks(source))


def opened(
    slot: str, file: Upload, sheet: str | None, decimal: str | None, *, may_be_model: bool = False
) -> Opened | None:
    """None while the file is being read. The result is held across pages."""
    return compute(
        slot, _open, file, sheet, decimal, may_be_model, label="Reading the file", keep_running=True
    )


def show_problem(problem: object) -> None:
    st.error(on_page(problem), icon=":material/error:")


def take_upload(
    label: str,
    key: str,
    help_text: str,
    receive: Callable[[Upload], None],
    extensions: Sequence[str] | None = None,
) -> None:
    """An uploader that hands its file over and empties itself, as it would on any other page."""
    turn = st.session_state.get(f"{key}_turn", 0)

    def hand_over() -> None:
        if file := st.session_state[f"{key}_{turn}"]:
            st.session_state[f"{key}_turn"] = turn + 1
            note_files()
            receive(Upload(file.name, file.getvalue()))
            release_upload(file.file_id)

    st.file_uploader(label, extensions, key=f"{key}_{turn}", help=help_text, on_change=hand_over)


def file_status(
    key: str,
    file: Upload,
    result: Opened | None,
    sheet: str | None,
    choose_sheet: Callable[[str | None], None],
    remove: Callable[[], None],
) -> None:
    """The kept file's name and size, its choice of sheet, and any reason why it is unreadable."""
    table = result and result.table
    size = ""
    if isinstance(table, Table):
        size = f" · {counted(len(table), 'row')}, {counted(len(table.columns), 'column')}"
    elif isinstance(table, Paper):
        size = " · a published model"
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        st.markdown(f":material/description: **{plain(file.name.strip())}**{size}", width="stretch")
        st.button(
            "Remove",
            key=f"{key}_remove",
            type="tertiary",
            help="Forget this file.",
            on_click=remove,
        )
    if result and (len(result.sheets) > 1 or sheet):
        st.selectbox(
            "Sheet",
            result.sheets,
            index=None,
            placeholder="Choose a sheet"
            if isinstance(table, InputError)
            else "Found automatically",
            help="The sheet that holds the table.",
            **bound(f"{key}_sheet", sheet if sheet in result.sheets else None, choose_sheet),
        )
    if isinstance(table, InputError):
        show_problem(table)
