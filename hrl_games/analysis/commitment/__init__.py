"""Commitments: pure stationary manager policies, each met by a best-responding worker."""
