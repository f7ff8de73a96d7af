"""From cells to evidence: problems, their distances, trained networks, and attempts."""
