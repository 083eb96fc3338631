"""Experiments: their settings, their timeline, and every change to them."""
