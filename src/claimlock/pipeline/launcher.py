"""The command by which a rule calls claimlock."""

import shlex
import sys
from importlib.metadata import distribution

from claimlock import layout
from claimlock.records import digest, write_whole


def claimlock_command(*, in_conda: bool) -> str:
    """A conda environment supplies the libraries; claimlock itself is always this very copy.

    Any other copy could differ in code, and so in the keys of its cells.
    """
    if not in_conda:
        return f"{shlex.quote(sys.executable)} -P -m claimlock"
    folder = layout.STATE / ".code" / digest(str(layout.PACKAGE))[:16]
    metadata = distribution("claimlock").read_text("METADATA") or ""
    write_whole(folder / "claimlock.dist-info/METADATA", metadata.encode())
    if not (link := folder / "claimlock").is_symlink():
        link.symlink_to(layout.PACKAGE)
    return f"PYTHONPATH={folder} python -P -m claimlock"
