"""The experiments of the paper's Section 5, over many seeds."""
