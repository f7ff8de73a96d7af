"""What a study hands to the report: tables and figures, in plain text that each format escapes."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure


@dataclass(frozen=True)
class TableExhibit:
    #: Lower-case words joined by underscores. It names the exhibit's files.
    name: str
    title: str
    caption: str
    rows: pd.DataFrame
    #: For long tables: the page lets the reader search and sort them.
    searchable: bool = False


@dataclass(frozen=True)
class FigureExhibit:
    name: str
    title: str
    caption: str
    figure: Figure


Exhibit = TableExhibit | FigureExhibit
