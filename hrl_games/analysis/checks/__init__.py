"""The verdicts on a pair: Nash, Stackelberg and Definition 1, with their tolerances."""
