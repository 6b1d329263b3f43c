"""What the games of the suite are worth, and how fast learners get there."""
