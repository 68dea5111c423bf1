"""Text out of PDF, HTML, Markdown and text files."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pypdfium2

from bench.errors import UserError
from bench.files import MAX_TEXT_BYTES, read_text
from bench.progress import progress
from bench.terminal import warn

MAX_FILES = 10_000
MAX_CHARACTERS = 25_000_000
MAX_PDF_BYTES = 500_000_000

_HTML = (".html", ".htm", ".xhtml")
_SUFFIXES = (".pdf", *_HTML, ".md", ".markdown", ".txt", ".rst")
# Soft hyphens, and the marks that PDFium leaves where a word was broken across lines.
_HYPHENATION = re.compile("[\u00ad\ufffe\x02]")


@dataclass(frozen=True, slots=True)
class Page:
    source: str  # such as "manual.pdf, page 12"
    text: str


@dataclass(frozen=True, slots=True)
class Document:
    name: str  # as seen from the folder that the user gave, so never an absolute path
    pages: tuple[Page, ...]


def find_documents(paths: Sequence[Path]) -> dict[Path, str]:
    """Each file to read, once, with its name."""
    found: dict[Path, str] = {}
    for path in paths:
        if not path.exists():
            raise UserError(f"There is no file or folder at {path}.")
        if not path.is_dir() and path.suffix.lower() not in _SUFFIXES:
            raise UserError(f"Cannot read {path}. Convert it to one of: {', '.join(_SUFFIXES)}.")
        for file, name in _files_in(path) if path.is_dir() else [(path, path.name)]:
            found.setdefault(file.resolve(), name.encode(errors="replace").decode())
            if len(found) > MAX_FILES:
                raise UserError(f"{path} makes more than {MAX_FILES:,} documents. Give fewer.")
    if not found:
        raise UserError(f"Found no documents. They end in one of: {', '.join(_SUFFIXES)}.")
    return dict(sorted(found.items(), key=lambda item: item[1]))


def read_documents(files: dict[Path, str]) -> list[Document]:
    """The documents that have text. Any other is named in a warning, with the reason."""
    documents, characters = [], 0
    with progress("Reading documents", len(files)) as advance:
        for path, name in files.items():
            pages = []
            try:
                for page in _pages(path, name):
                    pages.append(page)
                    characters += len(page.text)
                    if characters > MAX_CHARACTERS:
                        break
                if not any(page.text for page in pages):
                    scan = " If it is a scan, run OCR on it." if _is_pdf(name) else ""
                    raise UserError(f"It has no text.{scan}")
                documents.append(Document(name, tuple(pages)))
            except UserError as reason:
                warn(f"Skipped {name}. {reason}")
            if characters > MAX_CHARACTERS:
                raise UserError(
                    f"With {name}, the documents pass the limit of {MAX_CHARACTERS:,} characters "
                    "(about 10,000 pages). Give those closest to the topic."
                )
            advance()
    if not documents:
        raise UserError("None of the documents could be read. The warnings above say why.")
    return documents


def _files_in(folder: Path) -> Iterator[tuple[Path, str]]:
    for file in folder.rglob("*"):
        name = file.relative_to(folder)
        hidden = any(part.startswith(".") for part in name.parts)
        if file.suffix.lower() in _SUFFIXES and not hidden and file.is_file():
            yield file, name.as_posix()


def _is_pdf(name: str) -> bool:
    return name.lower().endswith(".pdf")


def _pages(path: Path, name: str) -> Iterator[Page]:
    try:
        if _is_pdf(name):
            for number, text in enumerate(_pdf_pages(path), 1):
                yield Page(f"{name}, page {number}", _tidy(text))
        elif name.lower().endswith(_HTML):
            yield Page(name, _tidy(_main_text(path)))
        else:
            yield Page(name, _tidy(read_text(path)))
    except OSError as error:
        raise UserError(f"It cannot be read: {error.strerror}.") from None


def _main_text(path: Path) -> str:
    """An HTML page without its menus and footers."""
    with warnings.catch_warnings(action="ignore"):  # about SOCKS proxies, which are never used
        import trafilatura

    _refuse_above(MAX_TEXT_BYTES, path)
    return trafilatura.extract(path.read_bytes(), fast=True, include_comments=False) or ""


def _pdf_pages(path: Path) -> Iterator[str]:
    _refuse_above(MAX_PDF_BYTES, path)
    try:
        with closing(pypdfium2.PdfDocument(path)) as pdf:
            for page in pdf:
                with closing(page):
                    yield page.get_textpage().get_text_range()
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise UserError("It needs a password. Save a copy without one.") from None
        raise UserError("It is damaged, or is not a PDF.") from None


def _refuse_above(limit: int, path: Path) -> None:
    if path.stat().st_size > limit:
        raise UserError(f"It is larger than the limit of {limit // 10**6} MB. Split it.")


def _tidy(text: str) -> str:
    return " ".join(_HYPHENATION.sub("", text).split())
