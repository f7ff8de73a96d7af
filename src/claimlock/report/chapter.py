"""All that the report says of one registration."""

import base64
import io
import re
import traceback
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count

import yaml
from matplotlib import rc_context

from claimlock.gates.calibration import Calibration
from claimlock.pipeline.calibrating import stored_calibration
from claimlock.pipeline.experiment import Experiment
from claimlock.pipeline.results import Results
from claimlock.report import board_tables, wording
from claimlock.report.boards import Current, current_board
from claimlock.report.calibration import plot
from claimlock.report.calibration import warnings as calibration_warnings
from claimlock.report.exhibits import Exhibit, FigureExhibit, TableExhibit
from claimlock.report.style import STYLE, plain_log_labels
from claimlock.report.tables import Table


@dataclass(frozen=True)
class Picture:
    """A figure, drawn. Neither file holds a date, so the same figure gives the same bytes."""

    #: Its files under results/report, without their suffix.
    path: str
    exhibit: FigureExhibit
    svg: bytes
    pdf: bytes

    @classmethod
    def draw(cls, path: str, exhibit: FigureExhibit) -> Picture:
        plain_log_labels(exhibit.figure)
        svg, pdf = io.BytesIO(), io.BytesIO()
        exhibit.figure.savefig(svg, format="svg", metadata={"Date": None})
        exhibit.figure.set_layout_engine("none")  # it is laid out now, and that is half the work
        exhibit.figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        return cls(path, exhibit, svg.getvalue(), pdf.getvalue())

    @property
    def uri(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


@dataclass
class Chapter:
    name: str
    current: Current
    #: The registration with `extends` resolved, as YAML.
    plan_text: str
    #: The board's own tables, by name. Those without rows are left out.
    tables: dict[str, Table] = field(default_factory=dict)
    #: The study's tables and figures, in its order.
    exhibits: list[Table | Picture] = field(default_factory=list)
    #: Why the study could not make all of them.
    failure: str | None = None
    calibration: Calibration | None = None
    power: Picture | None = None

    @property
    def warnings(self) -> list[str]:
        """What the page shows in place, for the documents to list together."""
        found = [" ".join(self.current.notices), wording.baseline_warning(self.current.board)]
        found += [wording.earlier(c, e) for c in self.current.claims for e in c.earlier]
        found += calibration_warnings(self.calibration) if self.calibration else []
        return [warning for warning in (*found, self.failure) if warning]

    @property
    def in_print(self) -> list[Table | Picture]:
        """The tables and figures in the order of the page."""
        before = ("claims", "checks", "gates", "resolution", "baselines")
        after = ("calibration", "statements", "amendments", "kept", "execution", "manifests")
        items = (*map(self.tables.get, before), *self.exhibits, self.power)
        return [item for item in (*items, *map(self.tables.get, after)) if item]

    def add_tables(self, exhibits: Iterable[TableExhibit]) -> None:
        for exhibit in exhibits:
            if not exhibit.rows.empty:
                self.tables[exhibit.name] = Table(f"{self.name}/board/{exhibit.name}", exhibit)

    def add_exhibit(self, exhibit: Exhibit) -> None:
        kind = Table if isinstance(exhibit, TableExhibit) else Picture
        taken = {item.path for item in self.exhibits if isinstance(item, kind)}
        stem = f"{self.name}/{re.sub('[^a-z0-9]+', '_', exhibit.name.lower())}"
        paths = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        path = next(path for path in paths if path not in taken)
        if isinstance(exhibit, FigureExhibit):
            self.exhibits.append(Picture.draw(path, exhibit))
        elif not exhibit.rows.empty:
            self.exhibits.append(Table(path, exhibit))


@rc_context(STYLE)
def read_chapter(experiment: Experiment) -> Chapter:
    current = current_board(experiment)
    plan_text = yaml.safe_dump(
        experiment.registration.content,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
    )
    chapter = Chapter(experiment.name, current, plan_text)
    chapter.add_tables(board_tables.verdict_tables(current))
    chapter.add_tables(board_tables.record_tables(current))
    if calibration := stored_calibration(experiment):
        chapter.add_tables([board_tables.calibration_table(calibration)])
        caption = "How often each claim and gate passes, from the null to the largest effect."
        power = FigureExhibit("power", "Power", caption, plot(calibration))
        chapter.calibration = calibration
        chapter.power = Picture.draw(f"{experiment.name}/board/power", power)
    if current.judged:
        results = Results.read(experiment, experiment.steps)
        chapter.add_tables(board_tables.evidence_tables(current, results))
        _add_exhibits(chapter, results)
    return chapter


def _add_exhibits(chapter: Chapter, results: Results) -> None:
    """A fault in one study's drawing code must not keep every verdict from its readers."""
    study = results.experiment.study
    if study.figures:
        try:
            for exhibit in study.function(study.figures)(
                results.inputs(None), chapter.current.board
            ):
                chapter.add_exhibit(exhibit)
        except Exception as error:
            traceback.print_exc()
            cause = f"{type(error).__name__}: {error}"
            chapter.failure = f"Some figures or tables are missing, as their code failed. {cause}"
