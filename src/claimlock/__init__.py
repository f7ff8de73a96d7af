"""Preregistered studies of transformer models, from a frozen plan to a claim board."""
