"""Evidence kept across a change to the measuring code that the user declared harmless."""

from claimlock import layout
from claimlock.chain import Link, read_chain

KEPT_FILE = layout.STORE / "kept.json"


class Kept(Link):
    """Cells measured by the code `before` stand for those that the code `after` would measure."""

    module: str
    before: str
    after: str
    why: str


def kept_for(code: str) -> list[Kept]:
    """The declarations that lead to this code, newest first."""
    accepted, found = {code}, []
    for kept in reversed(read_chain(KEPT_FILE, Kept)):
        if kept.after in accepted:
            accepted.add(kept.before)
            found.append(kept)
    return found


def accepted_digests(code: str) -> list[str]:
    """This code's digest, then those whose evidence may stand in for its own."""
    return [code, *(kept.before for kept in kept_for(code))]
