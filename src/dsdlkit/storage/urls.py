"""Telling URLs from paths, and showing them without their credentials."""

import os
import re
from pathlib import Path

from dsdlkit.errors import UsageError

_URL = re.compile(r"(?:\w+::)*[A-Za-z][\w+.-]+://")
_URL_THROUGH_PATH = re.compile(r"((?:\w+::)*[A-Za-z][\w+.-]+:)[/\\](.*)", re.DOTALL)
# A password may hold a slash, but digits before one are a port.
_LOGIN = re.compile(r"(?<=://)(?:[^/:\s]*:(?!\d+/|:)\S*|[^/\s]*)@")
_QUERY = re.compile(r"(://[^?\s]*)\?([^\s'\"]*)")
_SECRET_NAME = re.compile("key|secret|token|passw|credential", re.IGNORECASE)
_SHORTEST_SECRET = 6


def is_url(location: str | os.PathLike[str]) -> bool:
    """Only text is. A `Path`, such as a dataset's own folder, never leads to the network."""
    return isinstance(location, str) and _URL.match(location) is not None


def local_only(path: str | os.PathLike[str]) -> Path:
    """Refuse a URL in place of a path, also one whose two slashes `Path` has made into one."""
    mangled = _URL_THROUGH_PATH.match(os.fspath(Path(path)))
    if mangled and not os.path.lexists(path):
        raise UsageError(
            "this must be a file or folder on this machine, not a URL",
            file=public(f"{mangled[1]}//{mangled[2]}"),
            hint="a URL can be given to --media-root, or as a str to `dsdlkit.load`",
        )
    return Path(path)


def public(text: str) -> str:
    """`text` with the login and the query, which may be a signature, cut out of each URL."""
    return _QUERY.sub(r"\1", _LOGIN.sub("", text))


def name_below(url: str, path: str) -> str:
    """What to call a file under a root, in a message."""
    return f"{public(url).removesuffix('/')}/{path}"


def without_secrets(message: str, url: str) -> str:
    """A library's or a server's message, which may quote whatever it was given."""
    secrets = [text for name, text in os.environ.items() if _SECRET_NAME.search(name)]
    for login in _LOGIN.findall(url):
        secrets += login.removesuffix("@").split(":", 1)
    for _, query in _QUERY.findall(url):
        secrets += (pair.split("=", 1)[-1] for pair in query.split("&"))
    message = public(message)
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            message = message.replace(secret, "***")
    return message
