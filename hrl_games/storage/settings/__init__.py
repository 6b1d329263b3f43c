"""The experiment file: its keys, their checks, and the points of a sweep."""
