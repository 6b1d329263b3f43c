"""The learner protocol and the built-in learners."""
