"""Marking a student's numbers against a worked epoch, and naming what went wrong.

Read in this order: exercise, mistakes, reworking, leeway, precision, calculator, marks, reading, marker.
The rest reads and writes text.
"""
