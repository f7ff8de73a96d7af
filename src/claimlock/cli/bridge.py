"""The shape bridge on answers made elsewhere."""

import typer

app = typer.Typer()
