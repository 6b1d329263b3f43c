"""Dynamic programming over epochs, on which every value, check and solver rests.

Shapes use S states, G goals, T clocks and A actions. Users' arrays have the state first, as in
[S, G, T, A]. The engine has it last, as in [G, T, A, S], so that its inner loops and NumPy's
reductions over actions run along contiguous memory.
"""
