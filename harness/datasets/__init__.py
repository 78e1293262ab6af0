"""Named datasets and the user's own files, all read into the same records."""

from harness.datasets.language import detect_language
from harness.datasets.loading import load_dataset
from harness.datasets.splits import data_hash, examples_of
from harness.datasets.text import read_text, text_key

__all__ = ["data_hash", "detect_language", "examples_of", "load_dataset", "read_text", "text_key"]
