import streamlit as st

from adaptive_core.locations import APP_FOLDER
from adaptive_core.ui.navigation import page_file
from adaptive_core.ui.page import page_link, start_page
from adaptive_core.ui.state.file_input import WHERE_FILES_GO
from adaptive_core.ui.state.study import change_inputs, use_example

start_page(
    "Adaptive Bayes",
    "You have an old risk model, and a small new data set with extra predictors. Adaptive Bayes "
    "builds the new model, borrowing from the old one as far as the new patients agree with it. "
    "It shows how much the answer depends on the prior, and explains the result to a clinician.",
)
with st.container(horizontal=True):
    if st.button(
        "See an example",
        type="primary",
        icon=":material/play_arrow:",
        help="Simulated patients with a heart attack.",
    ):
        use_example("helps")
        st.switch_page(page_file("posterior"))
    if st.button("Use my own data", icon=":material/upload:", help=WHERE_FILES_GO):
        change_inputs(example=None)
        st.switch_page(page_file("data"))
st.image(
    APP_FOLDER / "pages" / "start.svg",
    width=520,
    alt="The old model and the new patients combine into an updated model.",
)

for column, (who, what, stem, link) in zip(
    st.columns(3),
    [
        ("Biostatisticians", "Bring old rows, or only a paper's table.", "data", "Data"),
        (
            "Clinicians",
            "Is the update better, and for whom?",
            "clinician_review",
            "Clinician review",
        ),
        ("Teachers", "Short lessons that answer a slider.", "learn_horseshoe", "The first lesson"),
    ],
    strict=True,
):
    with column.container(border=True, gap="xsmall"):
        st.markdown(f"**{who}**  \n{what}")
        page_link(stem, link)
st.caption("A research tool, not a medical device.")
