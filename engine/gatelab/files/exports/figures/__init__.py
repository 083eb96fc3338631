"""Figures for slides. The modules here import matplotlib, so they are imported only to draw."""
