"""From estimates to claims: checks, gates and statuses."""
