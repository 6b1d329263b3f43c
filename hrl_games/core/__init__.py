"""What every layer needs: errors, input checks, memory limits, safe files, random streams."""
