"""A model behind an OpenAI-compatible endpoint, as a plan names it."""

from typing import Annotated

from pydantic import Field, PositiveFloat, field_validator

from claimlock.records import Record


class Endpoint(Record):
    #: Such as http://localhost:11434/v1. There is no default.
    url: str = Field(pattern=r"^https?://[^/@\s]+(/\S*)?$")
    #: The environment variable that holds the key. No other key is ever sent.
    api_key_env: str | None = None
    seed: int = 0
    concurrency: Annotated[int, Field(ge=1, le=256)] = 4
    retries: Annotated[int, Field(ge=0, le=20)] = 3
    timeout_seconds: PositiveFloat = 300

    @field_validator("url")
    @classmethod
    def _without_a_final_slash(cls, url: str) -> str:
        return url.rstrip("/")


class Served(Endpoint):
    #: The server's name for the model.
    model: str
