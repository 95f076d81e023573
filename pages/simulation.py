from adaptive_core.ui.page import guarded, next_step, start_page, view_switch
from adaptive_core.ui.state.simulation_runs import RESULTS, VIEW, follow_running, results_view
from adaptive_core.ui.views.simulation_forms import plan_view, scenario_view

VIEWS = {RESULTS: results_view, "Your scenario": scenario_view, "Plan from my data": plan_view}

start_page("Simulation", "When does borrowing help? Test the priors on data whose truth is known.")
view = view_switch(VIEW, list(VIEWS))
follow_running()
with guarded():
    VIEWS[view]()

next_step("learn_drift", "Next: see how a wrong history is let go")
