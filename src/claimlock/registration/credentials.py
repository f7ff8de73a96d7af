"""Keeping tokens and keys out of everything that is hashed, stored and handed on."""

import os
import re

from claimlock.errors import InputError

_LOOKS_SECRET = re.compile(
    r"(?<![\w-])(hf_[A-Za-z0-9]{30,}|sk-[\w-]{32,})"  # Hugging Face; OpenAI and its like
    r"|://[^\s/:@{]{1,200}:[^\s/@{]{1,500}@"  # a password in a URL
)
_HOLDS_A_SECRET = re.compile(r"(^|_)(TOKEN|API_?KEY|ACCESS_KEY|SECRET|SECRET_KEY|PASSWORD)$")
#: Shorter values, such as the `EMPTY` that local servers take, are ordinary words too.
_SHORTEST = 16


def refuse_credentials(text: str, where: object) -> None:
    """Stop if `text` holds something shaped like a key, or a key from the environment."""
    known = (v for k, v in os.environ.items() if len(v) >= _SHORTEST and _HOLDS_A_SECRET.search(k))
    places = [text.find(value) for value in known if value in text]
    places += [match.start() for match in _LOOKS_SECRET.finditer(text)]
    if places:
        line = text.count("\n", 0, min(places)) + 1
        raise InputError(
            f"{where}, line {line}: this looks like a token, key or password, and would be stored "
            "and exported. Remove it, and keep it in an environment variable."
        )
