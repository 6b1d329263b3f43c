"""What every layer needs: errors, input checks, limits and the Numba settings."""
