"""Formulas as graphs. Read operations, nodes and backward first.

A graph has three readers: `backward` applies the chain rule to it, a `Tape` turns it into numpy calls, and
`worked` writes one entry of it out as arithmetic.
"""
