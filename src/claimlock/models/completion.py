"""What a model is asked and what it writes, whether it runs here or behind an endpoint."""

from dataclasses import dataclass

from pydantic import PositiveInt

from claimlock.records import Record


class Decoding(Record):
    """Greedy decoding, up to the first of `stop`, the end of text, or `max_tokens`."""

    max_tokens: PositiveInt
    stop: tuple[str, ...] = ()
    #: Whether a prompt is a user's turn in a chat, or plain text to continue.
    chat: bool = False
    system: str | None = None

    def messages(self, prompt: str) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": prompt}]

    def before_stop(self, text: str) -> str:
        return text[: min((text.index(s) for s in self.stop if s in text), default=None)]


@dataclass(frozen=True)
class Completion:
    text: str
    #: It ran into `max_tokens`.
    truncated: bool
