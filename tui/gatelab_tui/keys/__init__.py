"""Groups of keys, one to a file. A screen lists the groups that it wants."""
