"""Where things live. Project paths are relative to the working directory, as Snakemake's are."""

from pathlib import Path

from platformdirs import user_cache_path

CONFIG = Path("config/config.yaml")
PREREG = Path("config/prereg")
OWN_STUDIES = Path("studies")
RESULTS = Path("results")
STORE = RESULTS / "store"
REPORT = RESULTS / "report"
#: Stamps and locks, all of which may be deleted between runs.
STATE = Path(".snakemake/claimlock")

PACKAGE = Path(__file__).resolve().parent
#: The Snakefile and what it needs: inside the package in a wheel, at the root in a checkout.
BUNDLE = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
SNAKEFILE = BUNDLE / "Snakefile"
RESOURCES = BUNDLE / "resources"


def user_cache() -> Path:
    """Facts about this machine's files, all of which can be worked out again."""
    return user_cache_path("claimlock")


def plan_file(name: str) -> Path:
    return PREREG / f"{name}.yaml"


def freeze_file(name: str) -> Path:
    return PREREG / f"{name}.freeze"


def history_file(name: str) -> Path:
    return STORE / "history" / f"{name}.json"


def sources_file(name: str) -> Path:
    return RESULTS / name / "sources.json"


def request_file(name: str, step: str) -> Path:
    return RESULTS / name / step / "request.json"


def manifest_file(name: str, step: str, job: str) -> Path:
    return RESULTS / name / step / f"{job}.manifest.json"


def findings_file(name: str, step: str) -> Path:
    return RESULTS / name / step / "findings.json"


def table_file(name: str, step: str, table: str) -> Path:
    return RESULTS / name / step / f"{table}.parquet"


def document_file(name: str, document: str) -> Path:
    return RESULTS / name / f"{document}.json"


def claims_file(name: str) -> Path:
    return document_file(name, "claims")


def receipt_file(name: str, step: str) -> Path:
    return RESULTS / name / "receipts" / f"{step}.json"
