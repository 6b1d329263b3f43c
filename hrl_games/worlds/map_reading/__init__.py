"""From the text of a map to a rectangle of tiles."""
