"""The format that a model was trained on: its tokenizer, picture processor and chat template.

Training tools save any of these, or none, so each is taken from the first of several places that
has it. The engines load one folder, in which links bring them together with the weights.
"""

import hashlib
import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from bench.cache import cache_folder
from bench.errors import UserError
from bench.files import read_text
from bench.inference.models.hub import Files

TODAY = datetime(2026, 1, 1)  # for every template that writes the date

_TEMPLATE = "chat_template.jinja"
_VOCABULARIES = ("tokenizer.json", "tokenizer.model", "vocab.json", "spiece.model", "vocab.txt")
_TOKENIZER = (
    *_VOCABULARIES,
    *("tokenizer_config.json", "merges.txt", "added_tokens.json", "special_tokens_map.json"),
)
_PICTURES = ("processor_config.json", "preprocessor_config.json")
_PROCESSOR = (*_PICTURES, "video_preprocessor_config.json")
_WITH_WEIGHTS = (
    *("config.json", "generation_config.json", "model.safetensors.index.json"),
    *("hf_quant_config.json", "quantize_config.json"),
)


class _Token(msgspec.Struct):
    id: int
    content: str


class _Added(msgspec.Struct):
    added_tokens: list[_Token] = []


@dataclass(frozen=True)
class Format:
    places: Sequence[Files]

    @cached_property
    def tokenizer(self) -> Files | None:
        return next((each for each in self.places if any(map(each.find, _VOCABULARIES))), None)

    @cached_property
    def processor(self) -> Files | None:
        return next((each for each in self.places if _picture_settings(each)), None)

    @cached_property
    def template(self) -> str:
        """With a fixed date, or tomorrow's prompts would differ from today's."""
        template = next(filter(None, map(_template_of, self.places)), "")
        if "strftime_now" not in template:
            return template
        filled = "".join(
            f'.replace("%{code}", "{TODAY.strftime(f"%{code}")}")'
            for code in (*"aAbBcCdDeFHIjmMpRSTuwxXyYzZ", "-d", "-m", "-H", "-I")
        )
        return (
            "{% macro strftime_now(format) %}{{ format" + filled + " }}{% endmacro %}\n" + template
        )

    @cached_property
    def added_tokens(self) -> dict[str, int]:
        path = self.tokenizer and self.tokenizer.find("tokenizer.json")
        try:
            added = msgspec.json.decode(path.read_bytes(), type=_Added) if path else _Added()
        except msgspec.DecodeError as error:
            raise UserError(f"{path} is damaged ({error}). Save the tokenizer again.") from None
        return {token.content: token.id for token in added.added_tokens}

    @cached_property
    def digest(self) -> str:
        whole = hashlib.sha256(self.template.encode())
        for path in self._files():
            whole.update(path.name.encode() + path.read_bytes())
        return whole.hexdigest()

    def is_like(self, other: "Format") -> bool:
        """Whether both give the same prompts. Saving a tokenizer again changes its bytes."""
        ours, theirs = (_picture_settings(each.processor) for each in (self, other))
        named = {key for key in ours.keys() & theirs.keys() if not re.search("type|class", key)}
        return (
            self.template.rstrip("\n") == other.template.rstrip("\n")
            and self.added_tokens == other.added_tokens
            and _end_token(self.tokenizer) == _end_token(other.tokenizer)
            and all(ours[key] == theirs[key] for key in named)
        )

    def folder(self, weights: Files) -> Path:
        """What an engine loads: the weights' own folder, if that has all of this as it is."""
        if list(self.places) == [weights] and self.template == _template_of(weights):
            return weights.folder
        paths = [path for path in map(weights.find, _WITH_WEIGHTS) if path] + self._files()
        paths += [weights.folder / name for name in weights.weight_files()]
        name = hashlib.sha256(repr((paths, self.template)).encode()).hexdigest()[:16]
        folder = cache_folder().absolute() / "models" / name
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                (draft := Path(scratch, name)).mkdir()
                (draft / _TEMPLATE).write_text(self.template, "utf-8")
                for path in paths:
                    (draft / path.name).symlink_to(path)
                with suppress(OSError):  # another process has made the same
                    draft.replace(folder)
        return folder

    def _files(self) -> list[Path]:
        parts = ((self.tokenizer, _TOKENIZER), (self.processor, _PROCESSOR))
        return [path for files, names in parts if files for path in map(files.find, names) if path]


def _template_of(files: Files) -> str:
    if path := files.find(_TEMPLATE):
        return read_text(path)
    for name in ("chat_template.json", "processor_config.json", "tokenizer_config.json"):
        template = files.read_json(name).get("chat_template")
        if isinstance(template, list):
            named = (each for each in template if isinstance(each, dict))
            template = {each.get("name"): each.get("template") for each in named}
        if isinstance(template, dict):
            template = template.get("default")
        if template:
            return str(template)
    return ""


def _picture_settings(files: Files | None) -> dict[str, Any]:
    if not files:
        return {}
    nested = files.read_json(_PICTURES[0]).get("image_processor")
    return nested if isinstance(nested, dict) else files.read_json(_PICTURES[1])


def _end_token(files: Files | None) -> object:
    token = files and files.read_json("tokenizer_config.json").get("eos_token")
    return token.get("content") if isinstance(token, dict) else token
