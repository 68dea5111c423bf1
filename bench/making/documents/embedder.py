"""Sentence-BERT: how close two texts are in meaning, in any of 50 languages."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.inference.models.hub import hub_errors, hub_token

EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_FILES = ["*.json", "model.safetensors"]

Vectors = NDArray[np.float32]


class Embedder:
    def __init__(self) -> None:
        # These take seconds to import, which a command with a mistake in it should not wait for.
        from huggingface_hub import snapshot_download
        from sentence_transformers import SentenceTransformer
        from tokenizers import Tokenizer
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        with hub_errors(EMBEDDER):
            folder = Path(snapshot_download(EMBEDDER, allow_patterns=_FILES, token=hub_token()))
        self.identity = {"source": EMBEDDER, "revision": folder.name}
        # On the CPU, which leaves the whole GPU to the language model.
        self._model = SentenceTransformer(str(folder), device="cpu")
        self._tokenizer = Tokenizer.from_str(self._model.tokenizer.backend_tokenizer.to_str())
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()

    def token_ends(self, text: str) -> list[int]:
        """Where in `text` each of its tokens ends."""
        return [end for _, end in self._tokenizer.encode(text, add_special_tokens=False).offsets]

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A unit vector for each text, so that a dot product is a cosine similarity."""
        vectors = self._model.encode(list(texts), normalize_embeddings=True)
        return np.asarray(vectors, dtype=np.float32)
