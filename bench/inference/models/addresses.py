"""NAME@URL. Some gateways take their key as part of the URL, so what may be one is never shown."""

import hashlib
import re
from urllib.parse import urlsplit

from bench.errors import UserError

_SERVER = re.compile(r"(.+?)@(https?://.+)", re.IGNORECASE)
_URL = re.compile(r"(?P<origin>https?://)(?:[^/]*@)?(?P<host>[^/?#]*)(?P<path>[^?#]*).*", re.I)
_USUAL = re.compile(r"|v\d(?:beta|alpha)?\d?|api|openai|compat|engines|inference|llama\.cpp|ollama")
_HIDDEN = re.compile(r"~[0-9a-f]{8}")
_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0")


def split_server(source: str) -> tuple[str, str] | None:
    """The server's name for the model and its URL, if `source` is NAME@URL."""
    server = _SERVER.fullmatch(source)
    return server and (server[1], server[2].rstrip("/").removesuffix("/chat/completions"))


def resembles_url(text: str) -> bool:
    return bool(re.search(r"://|\?|:\d+/|^[\w-]+(?:\.[\w-]+)+/.*/", text)) or bool(
        re.search(r"[/:#]", text.partition("@")[2])
    )


def check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        valid = bool(parts.hostname) and parts.port != 0 and url.isprintable() and " " not in url
    except ValueError:
        valid = False
    if "@" in url or "?" in url or "#" in url:
        raise UserError("A server's URL may not hold a key or a password. Set BENCH_API_KEY.")
    if not valid:
        raise UserError("A server's URL has the form http://HOST:PORT/v1, and this one does not.")


def shown(source: str) -> str:
    """A source or a URL for files and messages: each unusual part of its path becomes a hash."""
    name, url = split_server(source) or ("", source)
    if not (parts := _URL.fullmatch(url)):
        return source
    path = "/".join(_mask(part) for part in parts["path"].split("/"))
    return (f"{name}@" if name else "") + (parts["origin"] + parts["host"]).lower() + path


def hidden_parts(url: str) -> dict[str, str]:
    """What `shown` puts in place of each part that it hides."""
    return {part: _mask(part) for part in urlsplit(url).path.split("/") if _mask(part) != part}


def is_incomplete(url: str) -> bool:
    """Whether it has been through `shown`, and lost something."""
    return any(map(_HIDDEN.fullmatch, url.split("/")))


def place_of(url: str) -> str:
    """One spelling for all the URLs of one server."""
    try:
        parts = urlsplit(shown(url))
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        return shown(url)
    host = _LOOPBACK[0] if parts.hostname in _LOOPBACK else parts.hostname
    return f"{host}:{port}{parts.path.removesuffix('/v1')}"


def _mask(part: str) -> str:
    if _USUAL.fullmatch(part) or _HIDDEN.fullmatch(part):
        return part
    return f"~{hashlib.sha256(part.encode(errors='replace')).hexdigest()[:8]}"
