"""Reply text to charges per defendant."""

from harness.alignment.aligner import Aligner

__all__ = ["Aligner"]
