"""A manager that learns which commitment pays once the worker has adapted to it."""
