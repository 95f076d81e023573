"""Controls for what a table's columns mean. Each shows `Choices` and hands back changed ones."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from adaptive_core.files.categories import match_level
from adaptive_core.files.choices import DEFAULT_IMPUTATIONS, MAX_IMPUTATIONS, Choices
from adaptive_core.files.columns import Table
from adaptive_core.study.cohort import Cohort, content_hash
from adaptive_core.study.rows.outcome import conventional_event, likely_outcome, outcome_values
from adaptive_core.study.understood import column_roles
from adaptive_core.ui.state.binding import bound
from adaptive_core.ui.state.file_input import Opened
from adaptive_core.ui.state.jobs import compute
from adaptive_core.ui.widgets.text import on_page, plain

_ROLES = {"numeric": "Number", "category": "Category", "ignored": "Ignored", "outcome": "Outcome"}
_DESIGN_ROLES = {"time": "Follow-up", "centre": "Centre"}
_MOST_REFERENCES = 60
_OPTIONS = {
    "missing": {"impute": "Impute them", "complete": "Complete cases only"},
    "detection_limits": {
        "refuse": "Stop and name it",
        "limit": "Use the limit",
        "half": "Use half",
    },
    "decimal": {"": "Automatic", ".": "Point (2.4)", ",": "Comma (2,4)"},
}


def with_outcome(choices: Choices, table: Table) -> Choices:
    """`choices` with an outcome that `table` has, if there is a likely one, and else with none."""
    outcome = table.get(choices.outcome)
    name = outcome.name if outcome else likely_outcome(table) or ""
    return (
        choices if name == choices.outcome else replace(choices.with_role(name, ""), outcome=name)
    )


def _roles(file: Opened, choices: Choices, cohort: Cohort | None) -> Any:
    assert isinstance(file.table, Table)
    return column_roles(file.table, choices, cohort)


def show_notes(notes: tuple[str, ...]) -> None:
    if notes:
        st.info("\n\n".join(map(on_page, notes)), icon=":material/info:")


@dataclass(frozen=True)
class ChoiceControls:
    """`latest` is asked at each change, since one rerun may bring several."""

    key: str
    table: Table
    latest: Callable[[], Choices]
    save: Callable[[Choices], None]

    def change(self, **changes: Any) -> None:
        self.save(replace(self.latest(), **changes))

    def bind(self, name: str, value: Any = ...) -> dict[str, Any]:
        value = getattr(self.latest(), name) if value is ... else value
        return bound(f"{self.key}_{name}", value, lambda new: self.change(**{name: new}))

    def _choose_outcome(self, name: str | None) -> None:
        choices = self.latest().with_role(name or "", "")
        unset: dict[str, Any] = {"event": None, "historical_event": None, "prevalence": None}
        self.save(replace(choices, outcome=name or "", continuous=False, **unset))

    def outcome(self, *, continuous: bool = False) -> None:
        choices = self.latest()
        left, right = st.columns(2)
        left.selectbox(
            "Outcome",
            self.table.names,
            index=None,
            placeholder="Choose a column",
            help="The number to explain." if continuous else "What the model predicts.",
            **bound(f"{self.key}_outcome", choices.outcome or None, self._choose_outcome),
        )
        has_event = choices.outcome and not (continuous or choices.continuous)
        labels = outcome_values(self.table, choices) if has_event else None
        if labels is not None:
            event = conventional_event(labels)
            if choices.event is not None:
                event = match_level(choices.event, labels.levels, labels.aliases)
            right.selectbox(
                "Event",
                labels.levels,
                index=None,
                placeholder="Which value is the event?",
                help="The value whose risk is predicted, such as death.",
                **self.bind("event", event),
            )

    def roles(self, file: Opened, cohort: Cohort | None, *, in_study: bool = False) -> None:
        names = _ROLES | (_DESIGN_ROLES if in_study else {})
        choices = self.latest()
        roles = compute(f"{self.key}_roles", _roles, file, choices, cohort, label="Describing")
        if roles is None:
            return
        # A new key for new choices, so that old edits are not laid over the new table.
        key = f"{self.key}_roles_{content_hash(file.fingerprint, choices)}"
        kinds = {label: kind for kind, label in names.items()}

        def apply_edits() -> None:
            for row, edit in st.session_state[key]["edited_rows"].items():
                name, kind = roles["column"][int(row)], kinds.get(edit.get("role"))
                if kind == "outcome":
                    self._choose_outcome(name)
                elif kind and name != self.latest().outcome:
                    self.save(self.latest().with_role(name, kind))

        st.caption("Double-click a role to change it.")
        st.data_editor(
            roles.assign(role=roles["role"].map(names)),
            key=key,
            on_change=apply_edits,
            hide_index=True,
            height="content" if len(roles) <= 25 else 600,
            disabled=["column", "reference", "values", "gaps"],
            column_config={
                "column": "Column",
                "role": st.column_config.SelectboxColumn(
                    "Role", options=list(kinds), required=True, help="How the model uses it."
                ),
                "reference": st.column_config.TextColumn(
                    "Reference", help="The level that a category's other levels are compared with."
                ),
                "values": "Values",
                "gaps": "Gaps",
            },
        )

    def references(self, cohort: Cohort | None, fixed: tuple[str, ...] = ()) -> None:
        """A choice of reference level for each category but the `fixed` ones."""
        references = self.latest().references
        variables, centre = (cohort.variables, cohort.design.centre) if cohort else ((), "")
        categories = [v for v in variables if v.is_category and v.name != centre]
        with st.container(horizontal=True):
            for variable in categories[:_MOST_REFERENCES]:

                def choose(level: str, name: str = variable.name) -> None:
                    self.change(references={**self.latest().references, name: level})

                is_fixed = variable.name in fixed
                st.selectbox(
                    f"Reference of {plain(variable.name)}",
                    sorted(variable.levels),
                    width=230,
                    disabled=is_fixed,
                    help="Set by the published model." if is_fixed else "Effects are against it.",
                    **bound(f"{self.key}_reference_{variable.name}", variable.levels[0], choose),
                )
        if references and cohort is None:
            st.button(
                "Reset the reference levels",
                help="Go back to the automatic ones.",
                on_click=lambda: self.change(references={}),
            )

    def answers(self) -> None:
        """The answers given so far. Removing one asks its question again."""
        given = {
            f"{topic}: {value}": (topic, value) for topic, value in self.latest().answers.items()
        }

        def keep(shown: list[str]) -> None:
            self.change(answers=dict(given[each] for each in shown))

        if given:
            st.multiselect(
                "Your answers: remove one to be asked again",
                given,
                help="What you said where the files could be read in several ways.",
                **bound(f"{self.key}_answers", list(given), keep),
            )

    def text_list(self, name: str, label: str, placeholder: str, help_text: str) -> None:
        items = list(getattr(self.latest(), name))
        st.multiselect(
            label,
            items,
            accept_new_options=True,
            placeholder=placeholder,
            help=help_text,
            **self.bind(name, items),
        )

    def terms(self) -> None:
        self.text_list(
            "terms",
            "Derived terms",
            "Type one, such as log(crp), and press Enter",
            "`log(x)`, `sqrt(x)`, `x>65`, `cut(x,50,65)` and the spline `rcs(x,4)` replace their "
            "column; add `x` itself to keep both. A power, `x^2`, or a product, `x:z`, is added "
            "beside its columns.",
        )

    def gaps(self, decimal: str | None, choose_decimal: Callable[[str | None], None]) -> None:
        def radio(name: str, label: str, help_text: str, binding: dict[str, Any]) -> None:
            options = _OPTIONS[name]
            st.radio(label, options, format_func=options.__getitem__, help=help_text, **binding)

        first, second, third = st.columns(3)
        with first:
            about = "Multiple imputation keeps every patient and allows for what is not known."
            radio("missing", "Gaps in predictors", about, self.bind("missing"))
            st.number_input(
                "Imputations",
                DEFAULT_IMPUTATIONS,
                MAX_IMPUTATIONS,
                help="More steady the result when many values are missing, and take longer.",
                disabled=self.latest().missing != "impute",
                **self.bind("imputations"),
            )
        with second:
            about = "A laboratory's limit of detection. A cell such as >100 counts as 100."
            radio("detection_limits", "A cell such as <0.01", about, self.bind("detection_limits"))
        with third:
            about = "Needed only when a number such as 1,234 could be read in two ways."
            key = f"{self.key}_decimal"
            binding = bound(key, decimal or "", lambda mark: choose_decimal(mark or None))
            radio("decimal", "Decimal mark", about, binding)
        self.text_list(
            "gap_codes",
            "Values that mean a gap",
            "Type one, such as 999, and press Enter",
            "`999` applies to every column, and `age=999` to one. Empty cells and NA always do.",
        )
