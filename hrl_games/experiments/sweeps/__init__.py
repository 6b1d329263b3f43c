"""Grids of settings times seeds: the points, one run as a job, the tables and the folder."""
