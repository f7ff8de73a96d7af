"""Downloads from the Hugging Face hub. Once one is complete, the hub is never asked again."""

from pathlib import Path

from claimlock import layout
from claimlock.errors import InputError
from claimlock.records import Stored, digest, to_json, write_whole


class _Download(Stored):
    """The hub's cache alone cannot tell a complete download from an interrupted one."""

    folder: Path
    files: list[Path]


def downloaded(repo: str, revision: str | None, patterns: tuple[str, ...]) -> Path | None:
    marker = _marker(repo, revision, patterns)
    if not marker.exists():
        return None
    done = _Download.read(marker)
    return done.folder if all(file.exists() for file in done.files) else None


def download(
    repo: str, revision: str | None, patterns: tuple[str, ...], *, kind: str = "model"
) -> Path:
    from huggingface_hub import errors, snapshot_download  # slow to import, and seldom needed

    what = f"{kind.capitalize()} '{repo}'"
    try:
        folder = Path(
            snapshot_download(repo, repo_type=kind, revision=revision, allow_patterns=[*patterns])
        )
    except errors.GatedRepoError as error:
        raise InputError(
            f"{what} is gated. Accept its terms on huggingface.co, then run 'hf auth login'."
        ) from error
    except errors.RevisionNotFoundError as error:
        raise InputError(f"{what} has no revision '{revision}'. Check its spelling.") from error
    except (errors.HFValidationError, OSError) as error:
        raise InputError(
            f"{what} is not a folder here, and the hub did not give it ({type(error).__name__}). "
            "Check its spelling and your connection; if it is private or gated, get access and "
            "run 'hf auth login'."
        ) from error
    files = [file for pattern in patterns for file in folder.glob(pattern)]
    write_whole(_marker(repo, revision, patterns), to_json(_Download(folder=folder, files=files)))
    return folder


def _marker(repo: str, revision: str | None, patterns: tuple[str, ...]) -> Path:
    return layout.user_cache() / "downloads" / f"{digest([repo, revision, patterns])}.json"
