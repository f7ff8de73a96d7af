"""Positional kernels of any model."""

import typer

app = typer.Typer()
