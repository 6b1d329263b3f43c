"""Settings, run folders and pictures."""
