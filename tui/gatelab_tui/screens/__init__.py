"""The numbered screens. Each lists its keys and its panels, and lays the panels out."""
