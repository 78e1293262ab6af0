"""One driver runs every strategy, and owns the store, shortening, dry runs and transcripts."""
