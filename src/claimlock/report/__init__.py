"""The claim board, for people."""
