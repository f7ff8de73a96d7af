"""Models and data files: named by a plan, and known to a cell by their content alone."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel, field_validator, model_validator

from claimlock import layout
from claimlock.errors import InputError
from claimlock.evidence import hub
from claimlock.evidence.memo import content_digest
from claimlock.records import SCALAR_TYPES, Record, Sealed, digest, to_json, write_whole
from claimlock.registration.schema import Name

#: What determines a model's output. Pickles and code are neither fetched nor read.
MODEL_FILES = (
    "config.json",
    "generation_config.json",
    "model*.safetensors",
    "model.safetensors.index.json",
    "tokenizer.json",
    "tokenizer.model",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.json",
    "merges.txt",
    "chat_template.jinja",
)


_watchers: list[set[Path]] = []


class Pin(Sealed):
    """The content of a source."""

    digest: str
    size: int


class Source(Record, ABC):
    @property
    @abstractmethod
    def id(self) -> str:
        """How freeze records and messages name it."""

    @abstractmethod
    def local_files(self) -> dict[str, Path]:
        """Its files by their role, or none if they are not on this machine."""

    @abstractmethod
    def fetch(self) -> Path:
        """Its place on this machine, after a download if need be. Raises `InputError`."""

    def known_pin(self) -> Pin | None:
        """From its files; where they are absent, as in an export, what they last held."""
        if files := self.local_files():
            return Pin(
                digest=digest({role: _file_digest(path) for role, path in files.items()}),
                size=sum(path.stat().st_size for path in files.values()),
            ).sealed()
        return Pin.read(self.pin_file) if self.pin_file.exists() else None

    def pin(self) -> Pin:
        """As `known_pin`, but fetches a source that was never seen, and remembers the result."""
        if (pin := self.known_pin()) is None:
            self.fetch()
            return self.pin()
        if not self.pin_file.exists() or self.pin_file.read_bytes() != to_json(pin):
            write_whole(self.pin_file, to_json(pin))
        return pin

    @property
    def pin_file(self) -> Path:
        return layout.STORE / "sources" / f"{digest(self.id)[:32]}.json"


class Model(Source):
    """A Hugging Face decoder. In a plan, a bare hub name or folder will do."""

    name: Name
    source: str
    revision: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _named_after_its_source(cls, value: Any) -> Any:
        value = {"source": value} if isinstance(value, str) else value
        if isinstance(value, dict) and isinstance(value.get("source"), str):
            name = re.sub(r"[^\w.-]+", "-", Path(value["source"]).name, flags=re.ASCII)
            return {"name": name.strip("._-").lower() or "model"} | value
        return value

    @property
    def id(self) -> str:
        return f"{self.source}@{self.revision}" if self.revision else self.source

    def local_files(self) -> dict[str, Path]:
        folder = self._folder()
        files = {p.name: p for glob in MODEL_FILES for p in folder.glob(glob)} if folder else {}
        has_weights = any(name.endswith(".safetensors") for name in files)
        return files if has_weights and "config.json" in files else {}

    def fetch(self) -> Path:
        folder = self._folder() or hub.download(self.source, self.revision, MODEL_FILES)
        if not self.local_files():
            raise InputError(
                f"Model '{self.id}' lacks config.json or safetensors weights. Pickled weights are "
                "never loaded: save the model with save_pretrained(), and name that folder."
            )
        return folder

    def _folder(self) -> Path | None:
        folder = Path(self.source).expanduser()
        return (
            folder if folder.is_dir() else hub.downloaded(self.source, self.revision, MODEL_FILES)
        )


class DataFile(Source):
    """A file: the user's own, one that ships with claimlock, or one in a hub data set.

    In a plan these are `data/items.csv`, `resource:prose.txt` and `{dataset: ..., path: ...}`.
    """

    path: str
    dataset: str | None = None
    revision: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_a_bare_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value

    @field_validator("path")
    @classmethod
    def _resources_stay_in_their_folder(cls, path: str) -> str:
        inner = Path(path.removeprefix("resource:"))
        if path.startswith("resource:") and (inner.is_absolute() or ".." in inner.parts):
            raise ValueError(f"'{path}' leaves the folder of resources")
        return path

    @property
    def id(self) -> str:
        if not self.dataset:
            return self.path
        return f"{self.dataset}{f'@{self.revision}' if self.revision else ''}:{self.path}"

    def local_files(self) -> dict[str, Path]:
        path = self._place()
        return {"data": path} if path and path.is_file() else {}

    def fetch(self) -> Path:
        if self.dataset and not self.local_files():
            hub.download(self.dataset, self.revision, (self.path,), kind="dataset")
        if not (files := self.local_files()):
            raise InputError(
                f"There is no data file '{self.id}'. Paths start at the project's folder."
            )
        for fetched in _watchers:
            fetched.add(files["data"])
        return files["data"]

    def _place(self) -> Path | None:
        if self.dataset:
            folder = hub.downloaded(self.dataset, self.revision, (self.path,))
            return folder / self.path if folder else None
        if self.path.startswith("resource:"):
            return layout.RESOURCES / self.path.removeprefix("resource:")
        return Path(self.path).expanduser()


@contextmanager
def watching_data() -> Iterator[set[Path]]:
    """The data files that are fetched meanwhile, which an export must then carry."""
    _watchers.append(set())
    try:
        yield _watchers[-1]
    finally:
        _watchers.pop()


def sources_in(value: object) -> dict[str, Source]:
    """Every source inside a design or a cell, by id."""
    return {source.id: source for source in _walk(value)}


def _walk(value: object) -> Iterator[Source]:
    items: Iterable[object] = ()
    if isinstance(value, list | tuple):
        items = value
    elif isinstance(value, Source):
        yield value
    elif isinstance(value, BaseModel):
        items = vars(value).values()
    elif isinstance(value, Mapping):
        items = value.values()
    for item in items:
        if type(item) not in SCALAR_TYPES:
            yield from _walk(item)


def _file_digest(path: Path) -> str:
    """The hub's cache names large files by their SHA-256, which saves reading them."""
    blob = path.resolve()
    if blob.parent.name == "blobs" and re.fullmatch("[0-9a-f]{64}", blob.name):
        return blob.name
    return content_digest(blob)
