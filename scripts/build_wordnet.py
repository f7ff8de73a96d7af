"""Rebuild resources/wordnet from conda-forge's `nltk_data` 2022.05.27.

micromamba create -p DATA -c conda-forge --no-deps nltk_data=2022.05.27
python scripts/build_wordnet.py DATA/lib/nltk_data
"""

import shutil
import sys
from pathlib import Path

from claimlock import layout
from claimlock.studies.polysemy.wordnet import open_wordnet, pair_table, to_parquet

#: The languages that ship, each with its licence's place under corpora/.
LICENCES = {
    "eng": "wordnet/LICENSE",
    "ita": "omw-1.4/ita/LICENSE",
    "spa": "omw-1.4/mcr/LICENSE",
}


def main(nltk_data: Path) -> None:
    wordnet, folder = open_wordnet(nltk_data), layout.RESOURCES / "wordnet"
    for language, licence in LICENCES.items():
        table = pair_table(wordnet, language)
        (folder / f"{language}.parquet").write_bytes(to_parquet(table))
        shutil.copyfile(nltk_data / "corpora" / licence, folder / f"LICENSE-{language}")
        print(f"{language}: {len(table):,} pairs")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
