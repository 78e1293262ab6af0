"""Reply text to charges per defendant."""

from harness.alignment.aligner import Aligner, Alignment
from harness.alignment.trimming import without_thinking

__all__ = ["Aligner", "Alignment", "without_thinking"]
