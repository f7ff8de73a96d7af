"""Writing results/report: the page, Markdown, LaTeX, CSV and figures."""

import base64
import contextlib
import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from claimlock import layout
from claimlock.gates.checks import show
from claimlock.pipeline.experiment import Experiment
from claimlock.records import to_json, write_whole
from claimlock.report import calibration, criteria, escaping, wording
from claimlock.report.chapter import Chapter, Picture, read_chapter
from claimlock.report.freshness import CONTENTS, TEMPLATES, Contents, fingerprint
from claimlock.report.ruler import ruler
from claimlock.report.tables import PAGE_ROWS, Table

#: Braces and percent signs are LaTeX's own.
_LATEX_SYNTAX = {
    "block_start_string": "<%",
    "block_end_string": "%>",
    "variable_start_string": "<<",
    "variable_end_string": ">>",
    "comment_start_string": "<#",
    "comment_end_string": "#>",
}


def build_report(experiments: Sequence[Experiment]) -> list[Chapter]:
    """Write the report of these registrations, and remove what an earlier one left over."""
    made_from = fingerprint(experiments)
    chapters = [read_chapter(experiment) for experiment in experiments]
    files = dict(_files(chapters))
    for name in Contents.stored().files.keys() - files.keys():
        if (path := layout.REPORT / name).resolve().is_relative_to(layout.REPORT.resolve()):
            path.unlink(missing_ok=True)
            with contextlib.suppress(OSError):  # it still holds other files
                path.parent.rmdir()
    for name, content in files.items():
        write_whole(layout.REPORT / name, content)
    final = not any(chapter.current.notices for chapter in chapters)
    contents = Contents(
        fingerprint=made_from if final else None,
        files={name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
    )
    write_whole(CONTENTS, to_json(contents.sealed()))
    return chapters


def _files(chapters: Sequence[Chapter]) -> Iterator[tuple[str, bytes]]:
    latex = _templates(escaping.latex, **_LATEX_SYNTAX)
    for chapter in chapters:
        for item in (*chapter.tables.values(), *chapter.exhibits, chapter.power):
            if isinstance(item, Table):
                yield f"{item.path}.csv", item.csv()
                yield f"{item.path}.tex", _render(latex, "table.tex", table=item)
            elif isinstance(item, Picture):
                yield f"{item.path}.svg", item.svg
                yield f"{item.path}.pdf", item.pdf
    yield "macros.tex", _render(latex, "macros.tex", chapters=chapters)
    yield "report.tex", _render(latex, "report.tex", chapters=chapters)
    yield "report.md", _render(_templates(escaping.markdown), "report.md", chapters=chapters)

    # The page's security policy names its one script, so nothing else can run or be fetched.
    script = (TEMPLATES / "page.js").read_text("utf-8")
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = {"chapters": chapters, "script": Markup(script), "script_hash": script_hash}
    yield "index.html", _render(_templates(escape), "page.html", **page)


def _templates(as_text: Callable[[str], str], **syntax: Any) -> Environment:
    """Templates in which every value is escaped by `as_text`, unless it is marked safe."""
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else Markup(as_text(str(value))),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **syntax,
    )
    environment.globals.update(say=wording, calibrated=calibration, criteria=criteria)
    environment.globals.update(ruler=ruler, show=show, PAGE_ROWS=PAGE_ROWS)
    environment.filters["key"] = lambda text: Markup(escaping.latex_key(text))
    environment.tests["picture"] = lambda item: isinstance(item, Picture)
    return environment


def _render(environment: Environment, template: str, **values: object) -> bytes:
    return environment.get_template(template).render(values).encode()
