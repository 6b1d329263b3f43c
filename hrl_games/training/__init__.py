"""The training loop, its compilation, and what runs between its chunks."""
