"""The 27 items of TRIPOD+AI in our own words: what the report has, and what authors must add."""

import pandas as pd

# The item, where the report covers it, and what is left to the authors.
_ITEMS = (
    ("Title", "The title names the outcome and the update", "The patients whom it is for"),
    ("Abstract", "Summary", "An abstract in the journal's form"),
    ("Background", "", "The clinical need, the intended users and any known inequalities"),
    ("Objectives", "", "The aims of the study"),
    ("Data", "The files' names", "Where each data set came from, why, and its dates"),
    ("Participants", "", "The setting, who was eligible, and the treatments given"),
    ("Data preparation", "Methods, for how the files were read", "Any earlier cleaning"),
    ("Outcome", "Methods", "How it was assessed, by whom, and whether blind"),
    ("Predictors", "Methods and the equation", "Why they were chosen, and how and when measured"),
    ("Sample size", "Methods", "How the size came about, and that of any validation data"),
    ("Missing data", "Methods and Participants", "Why values were missing"),
    ("Analytical methods", "Methods", ""),
    (
        "Class imbalance",
        "The software does not resample to balance the outcomes",
        "Any done before",
    ),
    ("Fairness", "Results by subgroup", "Which groups matter, and what was done for them"),
    ("Model output", "The equation, and any threshold", "The reason for a threshold"),
    (
        "Training and evaluation data",
        "Methods",
        "Differences in setting, eligibility or definitions",
    ),
    ("Ethical approval", "", "The committee, and consent or its waiver"),
    (
        "Open science",
        "Reproducing this report",
        "Funding, interests, protocol, registration, access",
    ),
    ("Patient and public involvement", "", "What there was, or that there was none"),
    ("Participants' results", "Participants", "The flow of patients before the files were made"),
    ("Numbers in each analysis", "Participants, and Performance out of sample", ""),
    ("The full model", "The equation and its terms", "Any limits on its reuse"),
    ("Performance", "Performance out of sample", ""),
    ("Updating", "The updated model, and its comparison with the old", ""),
    ("Interpretation", "Summary", "How the results stand to other studies, and to fairness"),
    ("Limitations", "Limitations and use", "Those of the data and the design"),
    ("Use in care", "", "How to handle poor inputs, the skill needed, and the next steps"),
)


def tripod_table() -> pd.DataFrame:
    names = [f"{number}. {item[0]}" for number, item in enumerate(_ITEMS, start=1)]
    cells = [[covered or "Not covered", left or "Nothing"] for _, covered, left in _ITEMS]
    return pd.DataFrame(cells, pd.Index(names, name="Item"), ["In this report", "Authors must add"])
