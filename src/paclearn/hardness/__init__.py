"""Lower bounds, reductions and cryptographic constructions."""
