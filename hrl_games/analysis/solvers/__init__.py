"""Equilibria and best commitments, found from the model."""
