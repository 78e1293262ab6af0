"""The loop, selection, checkpoints, and the folder with its card."""
