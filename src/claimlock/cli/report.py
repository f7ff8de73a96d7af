"""Calibrating gates, and checking a manuscript against the claim board."""

import typer

app = typer.Typer()
