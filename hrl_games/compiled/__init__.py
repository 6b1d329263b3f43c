"""All that touches Numba's or LLVM's insides: options, methods, fingerprints and the cache."""
