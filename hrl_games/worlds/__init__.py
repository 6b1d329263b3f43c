"""Finite MDPs, and the ways to get one."""
