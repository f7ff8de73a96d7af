"""The memory that this process may use: in a container or a SLURM allocation, not all there is."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePath

#: For each version of cgroups, by its controller's name: where it is mounted, and its limit's file.
_CGROUPS = {
    "": ("sys/fs/cgroup", "memory.max"),
    "memory": ("sys/fs/cgroup/memory", "memory.limit_in_bytes"),
}


def usable_memory(root: Path = Path("/")) -> int:
    """In bytes."""
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *_limits(root)])


def _limits(root: Path) -> Iterator[int]:
    """A group is bound by its ancestors' limits too."""
    listing = root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else ():
        _, controller, name = line.split(":", 2)
        if controller in _CGROUPS:
            (mount, file), group = _CGROUPS[controller], PurePath(name.lstrip("/"))
            for path in (root / mount / folder / file for folder in (group, *group.parents)):
                if os.access(path, os.R_OK) and (limit := path.read_text().strip()).isdigit():
                    yield int(limit)
