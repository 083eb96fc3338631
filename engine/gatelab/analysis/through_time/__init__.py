"""How a recurrent network's gradient grows or shrinks through time. Read unrolled.py first."""
