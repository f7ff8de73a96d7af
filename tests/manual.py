"""The code that the manual shows, for tests to run as a reader would."""

import re

from support import REPO


def files_of(page):
    """The page's code blocks that are titled with a path."""
    text = (REPO / "docs" / page).read_text()
    return dict(re.findall(r'^```\w+ title="(.+?)"\n(.*?)^```', text, re.MULTILINE | re.DOTALL))


def follow(page, folder):
    for path, content in files_of(page).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content)
