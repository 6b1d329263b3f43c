"""Mixed equilibria by complementary pivoting (Lemke's method).

The players never move at once. A *node* is a decision point of either, and a *choice* is a goal or
an action there. Take each player's values at all nodes as the unknowns, in place of probabilities.
A choice's *slack*, the node's value minus the choice's Q-value, is then linear in them. A node's
*support* is the one or two choices made there, and in an equilibrium:

- the slacks of the node's owner are at least 0, and are 0 on the support;
- the other player's slack is 0 on a support of one. On a support of two, its slacks have opposite
  signs, and their ratio gives the probabilities.

`slacks` writes those linear maps around a pure pair, the *prior*. `tableau` moves along them,
`path` follows one path to an equilibrium, and `restarts` draws priors from a `belief`.
"""
