"""Formulas as graphs, and their three readers: the chain rule, the tape and the worked step."""
