"""The `claimlock` command. Commands import what they need lazily, so `--help` is quick."""

import errno
import sys

import typer

from claimlock.cli import bridge, kernels, models, plans, project, report, results, rules, wordnet
from claimlock.errors import ClaimlockError

app = typer.Typer(
    help="Preregistered studies of transformer models, from a frozen plan to a claim board.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (project, plans, results, report, models, kernels, bridge, wordnet):
    app.add_typer(commands.app)
app.add_typer(rules.app, name="rule", hidden=True)


def main() -> None:
    try:
        app(prog_name="claimlock")
    except ClaimlockError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        sys.exit("Error: the disk is full. Free some space and run again; finished cells are kept.")
