"""From the RoPE study's evidence to named estimates."""
