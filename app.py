from adaptive_core.ui.navigation import navigation

navigation().run()
