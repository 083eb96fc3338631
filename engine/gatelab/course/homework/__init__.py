"""Homework for a class: setting a sheet for each student, checking one, and grading what comes back."""
