"""The panels that show one sequence through time."""
