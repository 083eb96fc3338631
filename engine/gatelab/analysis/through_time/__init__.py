"""The recurrent model, its tasks, and how its gradient grows or shrinks through time."""
