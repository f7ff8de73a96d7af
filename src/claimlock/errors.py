"""Failures that the user can act on. They are shown as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class ClaimlockError(Exception):
    """A failure whose message names the file, the cause and the way out."""

    exit_code = 1


class InputError(ClaimlockError):
    """A registration, file, model or option that cannot be used as given."""

    exit_code = 2


class IntegrityError(ClaimlockError):
    """A broken link between a plan and its claims."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else lists them all."""
    options = sorted(known)
    if nearest := get_close_matches(word, options, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(options)}." if options else "There are none."
