"""Named games that never change, for results that others can repeat."""
