"""Named datasets and the user's own files, all read into the same records."""

from harness.datasets.loading import load_dataset

__all__ = ["load_dataset"]
