from adaptive_core.ui.navigation import navigation
from adaptive_core.ui.state.tab import kept_tab

page = navigation()
with kept_tab():
    page.run()
