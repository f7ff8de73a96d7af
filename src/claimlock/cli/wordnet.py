"""Tables of relation pairs for the polysemy study, in languages that do not ship."""

from pathlib import Path
from typing import Annotated

import typer

lazy from claimlock.records import write_whole
lazy from claimlock.studies.polysemy.wordnet import open_wordnet, pair_table, to_parquet

app = typer.Typer()


@app.command()
def wordnet(
    nltk_data: Annotated[Path, typer.Argument(help="Holds corpora/wordnet and corpora/omw-1.4.")],
    languages: Annotated[list[str], typer.Argument(help="Codes of three letters, such as fra.")],
    output: Annotated[Path, typer.Option("--output", "-o")] = Path("data/wordnet"),
) -> None:
    """Write a table of WordNet's relation pairs for each language, from your own NLTK data."""
    reader = open_wordnet(nltk_data)
    for language in map(str.lower, languages):
        table, path = pair_table(reader, language), output / f"{language}.parquet"
        write_whole(path, to_parquet(table))
        print(f"Wrote {path} ({len(table):,} pairs).")
