"""Exact answers from the model: values, best responses, equilibria."""
