"""VC dimension, Littlestone dimension and growth."""
