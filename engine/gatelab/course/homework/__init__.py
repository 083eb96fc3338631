"""Homework for a class: set a sheet for each student, let them check it, and grade what comes back."""

from gatelab.course.homework.grading import grade
from gatelab.course.homework.handed_in import check_sheet
from gatelab.course.homework.setting import set_homework

__all__ = ["check_sheet", "grade", "set_homework"]
