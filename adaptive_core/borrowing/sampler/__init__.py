"""Run the Stan program in coordinates that suit the posterior."""
