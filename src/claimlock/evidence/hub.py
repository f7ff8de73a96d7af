"""Downloads from the Hugging Face hub. Once one is complete, the hub is never asked again."""

import errno
from pathlib import Path

lazy import huggingface_hub as client
lazy from huggingface_hub import constants, errors

from claimlock import layout
from claimlock.errors import InputError
from claimlock.records import Stored, digest, to_json, write_whole

#: Seconds. Mirrors' set-ups give HF_HUB_ETAG_TIMEOUT years, and httpcore2 2.19 fails past 24 days.
_LONGEST_WAIT = 86_400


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
    constants.HF_HUB_ETAG_TIMEOUT = _patience()  # which overrules the client's argument
    try:
        folder = Path(
            client.snapshot_download(
                repo, repo_type=kind, revision=revision, allow_patterns=[*patterns]
            )
        )
    except (errors.HFValidationError, OSError) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise _explained(error, repo, revision, kind) from error
    files = [file for pattern in patterns for file in folder.glob(pattern)]
    # Offline, the hub's client hands back what it has, which may be a tokenizer alone.
    if kind != "model" or any(file.suffix == ".safetensors" for file in files):
        done = _Download(folder=folder, files=files)
        write_whole(_marker(repo, revision, patterns), to_json(done))
    return folder


def refusal(repo: str, revision: str | None) -> InputError | None:
    """Why the hub will not give a model, found without a download. None if it may."""
    try:
        cached = client.try_to_load_from_cache(repo, "config.json", revision=revision)
        if not isinstance(cached, str):
            url = client.hf_hub_url(repo, "config.json", revision=revision)
            client.get_hf_file_metadata(url, timeout=_patience())
    except (errors.HFValidationError, errors.HfHubHTTPError) as error:
        if isinstance(error, ValueError) or error.response.status_code in (401, 403, 404):
            return _explained(error, repo, revision, "model")
    except Exception:  # the client's many ways of being offline, which the download explains
        pass
    return None


def _patience() -> int:
    return min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)


def _explained(error: Exception, repo: str, revision: str | None, kind: str) -> InputError:
    what = f"{kind.capitalize()} '{repo}'"
    if isinstance(error, errors.GatedRepoError):
        return InputError(
            f"{what} is gated. Accept its terms on its hub page, then run 'hf auth login'."
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return InputError(f"{what} has no revision '{revision}'. Check its spelling.")
    if isinstance(error, errors.HFValidationError):
        return InputError(f"{what} is not a folder here. Paths start at the project's folder.")
    if isinstance(error, errors.HfHubHTTPError) and error.response.status_code < 429:
        return InputError(
            f"{what}{f' at {revision}' if revision else ''} is not a folder here, and the hub "
            f"refused it (HTTP {error.response.status_code}). Check its spelling; if it is "
            "private or gated, get access and run 'hf auth login'."
        )
    return InputError(
        f"{what} is not on this machine, and the hub is out of reach ({type(error).__name__}). "
        "Where there is a connection, run 'claimlock download'."
    )


def _marker(repo: str, revision: str | None, patterns: tuple[str, ...]) -> Path:
    return layout.user_cache() / "downloads" / f"{digest([repo, revision, patterns])}.json"
