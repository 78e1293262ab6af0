"""Makes the weights with which the aligner guesses at prose. See docs/alignment.md."""
