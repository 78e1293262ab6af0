"""What run folders add up to: the leaderboard, comparisons and the HTML report."""
