"""A model's files, in a local folder or on the Hugging Face Hub."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.cache import FINGERPRINTS, Cache, cache_folder
from bench.errors import UserError
from bench.files import read_text
from bench.inference.models.keys import find_key
from bench.terminal import tell

_USED = ("*.json", "*.safetensors", "*.txt", "*.model", "*.jinja", "*.tiktoken")
# Mistral's repositories hold a second copy of the model in a format of their own.
_UNUSED = ("*/*", "consolidated*", "params.json", "tekken.json", "trainer_state.json")


def hub_token() -> str | None:
    return find_key("HF_TOKEN", "HUGGINGFACE_TOKEN")


@contextmanager
def hub_errors(repo_id: str) -> Iterator[None]:
    from huggingface_hub import errors
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

    try:
        yield
    except errors.GatedRepoError:
        raise UserError(
            f"{repo_id} is gated. Accept its terms at huggingface.co/{repo_id}, and set HF_TOKEN."
        ) from None
    except errors.RevisionNotFoundError:
        raise UserError(f"{repo_id} has no such revision. Check the card's `revision`.") from None
    except (
        errors.HfHubHTTPError,
        errors.HFValidationError,
        errors.LocalEntryNotFoundError,
        errors.OfflineModeIsEnabled,
        httpx.TransportError,
    ):
        raise UserError(
            f"{repo_id} is not on this disk, and Hugging Face did not give it. Check its name, "
            "the network, HF_HUB_OFFLINE and, for a private model, HF_TOKEN."
        ) from None


@dataclass(frozen=True)
class Files:
    """The files of one revision. For a hub model, `folder` holds what has been fetched so far."""

    source: str
    folder: Path
    commit: str | None = None  # None for a local folder

    def find(self, name: str) -> Path | None:
        from huggingface_hub import errors, hf_hub_download

        if self.commit and not (self.folder / name).exists():
            with hub_errors(self.source), suppress(errors.EntryNotFoundError):
                hf_hub_download(self.source, name, revision=self.commit, token=hub_token())
        return self.folder / name if (self.folder / name).exists() else None

    def read_json(self, name: str) -> dict[str, Any]:
        """The file's content, or nothing if the model has no such file."""
        path = self.find(name)
        try:
            return dict(json.loads(read_text(path))) if path else {}
        except (ValueError, TypeError, RecursionError) as error:
            raise UserError(f"{path} is not valid JSON: {error}.") from None

    def weight_files(self) -> list[str]:
        shards = self.read_json("model.safetensors.index.json").get("weight_map", {})
        return sorted(set(shards.values())) or ["model.safetensors"]

    def size(self, name: str) -> int:
        """In bytes, without downloading the file."""
        from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url

        if (self.folder / name).exists():
            return (self.folder / name).stat().st_size
        if self.commit:
            with hub_errors(self.source), suppress(errors.RemoteEntryNotFoundError):
                url = hf_hub_url(self.source, name, revision=self.commit)
                return get_hf_file_metadata(url, token=hub_token()).size or 0
        if not self.commit and any(self.folder.glob("model*.safetensors")):
            raise UserError(
                f"{self.source} has no {name}, or its model.safetensors.index.json is missing or "
                "out of date. Wait until it has been written, or save it again into a new folder."
            )
        raise UserError(
            f"{self.source} has no {name}. Weights must be saved as safetensors. Any other kind, "
            "such as GGUF, can be served and named as NAME@URL."
        )

    def has_weights(self) -> bool:
        return all((self.folder / name).exists() for name in self.weight_files())

    def download(self) -> Path:
        from huggingface_hub import is_offline_mode, snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        if self.commit and not (is_offline_mode() and self.has_weights()):
            with hub_errors(self.source), disable_progress_bars():  # they would garble ours
                snapshot_download(
                    self.source,
                    revision=self.commit,
                    token=hub_token(),
                    allow_patterns=list(_USED),
                    ignore_patterns=list(_UNUSED),
                )
        return self.folder


def open_files(source: str, revision: str | None) -> Files:
    """Pin a hub model to a commit, fetching only its configuration."""
    if Path(source).is_absolute():
        return Files(source, Path(source))
    from huggingface_hub import errors, hf_hub_download

    with hub_errors(source):
        try:
            path = hf_hub_download(source, "config.json", revision=revision, token=hub_token())
        except errors.EntryNotFoundError:
            try:
                path = hf_hub_download(
                    source, "adapter_config.json", revision=revision, token=hub_token()
                )
            except errors.RemoteEntryNotFoundError:
                raise UserError(
                    f"{source} has no config.json. If it holds GGUF weights, serve them, and name "
                    "that as NAME@URL."
                ) from None
    return Files(source, Path(path).parent, Path(path).parent.name)


def fingerprint(folder: Path) -> str:
    """A hash of a local model's content. A file is read again only if it has been touched."""
    paths = {path for pattern in _USED for path in folder.glob(pattern)}
    paths -= {path for pattern in _UNUSED[1:] for path in folder.glob(pattern)}
    whole = hashlib.sha256()
    known = Cache(cache_folder() / FINGERPRINTS)
    for path in sorted(filter(Path.is_file, paths)):
        stat = path.stat()
        state = repr((path, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)).encode()
        if (digest := known.get(state)) is None:
            if stat.st_size > 10**9:
                tell(f"Reading {path} once, to know it by its content")
            with path.open("rb") as file:
                known.put(state, digest := hashlib.file_digest(file, "sha256").digest())
        whole.update(path.name.encode() + digest)
    known.close()
    return whole.hexdigest()
