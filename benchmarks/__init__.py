"""Speed, side by side with the peers. See docs/speed.md."""
