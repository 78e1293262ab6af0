"""Reply text to charges per defendant."""

from harness.alignment.aligner import Aligner, Alignment

__all__ = ["Aligner", "Alignment"]
