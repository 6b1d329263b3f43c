"""What is kept on disk: games, settings, checkpoints, and run and sweep folders."""
