"""Boxes and prompts that ask for something, or show something to read."""
