from adaptive_core.ui.page import start_page

start_page("Adaptive Bayes", "Update a clinical risk model with a small new data set.")
