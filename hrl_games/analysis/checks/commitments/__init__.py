"""The search for a better commitment, on which the Stackelberg verdicts rest."""
