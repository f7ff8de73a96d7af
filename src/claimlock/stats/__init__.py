"""Thin, typed use of scipy and statsmodels."""
