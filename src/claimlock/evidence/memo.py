"""Facts about files, remembered until the file changes."""

import contextlib
import json
from collections.abc import Callable
from pathlib import Path

from claimlock import layout
from claimlock.records import digest, file_sha256, to_json, write_whole

#: Smaller files are quicker to hash than to look up.
_WORTH_REMEMBERING = 4_000_000


def remembered[T](kind: str, key: object, compute: Callable[[], T]) -> T:
    """`compute()`, a JSON value, kept in the user's cache under `key`."""
    path = layout.user_cache() / kind / f"{digest(key)}.json"
    with contextlib.suppress(OSError, ValueError):
        known: T = json.loads(path.read_bytes())
        return known
    value = compute()
    with contextlib.suppress(OSError):  # compute nodes often mount the home folder read-only
        write_whole(path, to_json(value))
    return value


def content_digest(path: Path) -> str:
    """SHA-256 of a file. The change time is in the key, since no tool can set it back."""
    stat = path.stat()
    if stat.st_size < _WORTH_REMEMBERING:
        return file_sha256(path)
    key = [str(path.resolve()), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
    return remembered("digests", key, lambda: file_sha256(path))
