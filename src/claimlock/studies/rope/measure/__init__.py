"""The measuring code of the RoPE study."""
