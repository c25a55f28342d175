"""One experiment for each theorem."""
