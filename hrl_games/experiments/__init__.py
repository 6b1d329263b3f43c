"""Runs, sweeps and studies."""
