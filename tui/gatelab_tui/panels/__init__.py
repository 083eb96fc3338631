"""Panels that draw a snapshot. Each keeps only its cursor."""
