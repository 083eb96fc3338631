"""The epoch and the stopping rule, for one run or for many at once. Nothing here knows about settings."""
