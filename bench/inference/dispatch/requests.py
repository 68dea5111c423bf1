"""What can be asked of a model, and what comes back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeVar


@dataclass(frozen=True, slots=True)
class Picture:
    """A JPEG that is made only if a model has to see it. `digest` identifies its content."""

    digest: str
    jpeg: Callable[[], bytes] = field(compare=False)


class Message(NamedTuple):
    role: Literal["user", "assistant"]
    text: str


class Say(NamedTuple):
    """Write a reply. The picture stands before the first message's text, as a shared prefix."""

    messages: tuple[Message, ...]
    picture: Picture | None = None
    max_tokens: int = 100
    temperature: float = 0.0
    seed: int = 0
    thinking: bool = False
    pattern: str | None = None  # a regular expression that the whole reply must match
    schema: str | None = None  # or a JSON schema, as JSON text
    stop: tuple[str, ...] = ()  # the reply ends with the first of these that it writes
    group: str = ""  # requests with no picture that share a long prefix have the same group
    thinking_tokens: int = 0  # the budget instead, if the model reasons without being asked to
    system: str = ""


class Choose(NamedTuple):
    """Pick one of `words`, in one forward pass."""

    prompt: str
    words: tuple[str, ...]
    picture: Picture | None = None
    # For a model that gives only text: (spelling, word) pairs such as ("Oui", "Yes"),
    # and the temperature that it is asked at.
    spellings: tuple[tuple[str, str], ...] = ()
    temperature: float = 0.0
    group: str = ""
    system: str = ""
    examples: tuple[Message, ...] = ()  # questions and verdicts, as if they had gone before

    @property
    def messages(self) -> tuple[Message, ...]:
        return (*self.examples, Message("user", self.prompt))


Request = Say | Choose
AnyRequest = TypeVar("AnyRequest", Say, Choose)

THINKING_TOKENS = 4096
TRIAL_QUESTION = "Is snow white? Reply with one word."  # for finding what a model accepts


def without_system_role(request: AnyRequest) -> AnyRequest:
    """With its system prompt ahead of the first message, for a template that has no such role."""
    first, *rest = request.messages
    messages = (Message("user", f"{request.system}\n\n{first.text}"), *rest)
    if isinstance(request, Choose):
        return request._replace(system="", examples=messages[:-1], prompt=messages[-1].text)
    return request._replace(system="", messages=messages)


def prefix_of(request: Request) -> str:
    """Requests with the same prefix are kept together, so that the engine's cache hits."""
    return request.picture.digest if request.picture else request.group


@dataclass(frozen=True, slots=True)
class Said:
    text: str
    reasoning: str = ""
    tokens: int = 0
    cut_off: bool = False  # the token budget ran out
    context: int = 0  # or a server's context did, which holds this many tokens


@dataclass(frozen=True, slots=True)
class Chosen:
    word: str | None  # None: the model abstained
    probabilities: dict[str, float] = field(default_factory=dict)


class ContextFull(Exception):
    """The prompt and the token budget do not fit the model's context."""
