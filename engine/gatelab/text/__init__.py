"""Bad input, numbers as text, and text as checked values."""
