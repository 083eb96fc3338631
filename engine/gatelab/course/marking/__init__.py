"""Marking a student's numbers against worked ones, and naming what went wrong.

Read in this order:

    exercise    the terms to find, each with a name, a true value and a formula
    mistakes    the ways in which people alter those formulas
    rounding    what a formula can give when its numbers are rounded by hand
    marker      the mark for each answer

epochs, time_steps and circuits are the kinds of exercise. lines, paper and json_answers read a student's
answers, and feedback writes the result.
"""
