"""Numbers in, numbers out: tail bounds, sample sizes, and guarantees as values."""
