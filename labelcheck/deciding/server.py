"""Serve the page on this machine, draw its pictures on demand, and save its decisions.

No path of a request ever names a file: a sample is asked for by its place in the scan.
"""

import logging
import secrets
from collections.abc import Callable, Iterable
from typing import Any

import msgspec
from msgspec import Struct
from waitress.server import create_server

from labelcheck.deciding.session import Session
from labelcheck.errors import LabelcheckError
from labelcheck.model.decisions import Choice
from labelcheck.report.page import html

_HOST = "127.0.0.1"
_HEADERS = [
    ("Cache-Control", "no-store"),
    ("Referrer-Policy", "no-referrer"),
    ("X-Content-Type-Options", "nosniff"),
    ("X-Frame-Options", "DENY"),
]


class _Choice(Struct, array_like=True):
    place: int
    choice: Choice
    comment: str


class Server:
    def __init__(self, session: Session, port: int) -> None:
        self._session, self._token = session, secrets.token_urlsafe(24)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        try:  # One thread, since the session is not made for more.
            self._server: Any = create_server(
                self._application, host=_HOST, port=port, threads=1, max_request_body_size=1 << 26
            )
        except (OSError, OverflowError, ValueError) as error:
            raise LabelcheckError(f"cannot serve on port {port}: {error}") from None

    @property
    def url(self) -> str:
        return f"http://{_HOST}:{self._server.effective_port}/{self._token}/"

    def run(self) -> None:
        """Until Ctrl-C."""
        self._server.run()

    def _application(self, request: dict[str, Any], respond: Callable[..., object]) -> Iterable[bytes]:
        try:
            status, kind, text = self._answer(request)
        except (LabelcheckError, msgspec.DecodeError) as error:
            status, kind, text = "400 Bad Request", "text/plain", str(error)
        respond(status, [("Content-Type", f"{kind}; charset=utf-8"), *_HEADERS])
        return [text.encode(errors="backslashreplace")]

    def _answer(self, request: dict[str, Any]) -> tuple[str, str, str]:
        session, samples = self._session, self._session.report.dataset.samples
        token, _, page = request["PATH_INFO"].removeprefix("/").partition("/")
        # Any port will do, since an SSH tunnel may have another. A foreign name is that of a page elsewhere.
        is_local = request.get("HTTP_HOST", "").partition(":")[0] in (_HOST, "localhost")
        if not (is_local and secrets.compare_digest(token.encode(), self._token.encode())):
            return "403 Forbidden", "text/plain", "Open the whole address that `labelcheck review` has printed."
        match request["REQUEST_METHOD"], page:
            case "GET", "":
                session.read_again()
                return "200 OK", "text/html", html.render(session.report, session.measurer, html.SERVED)
            case "GET", place if (
                place.isascii() and place.isdecimal() and len(place) < 12 and int(place) < len(samples)
            ):
                return (
                    "200 OK",
                    "text/html",
                    html.render_pictures(session.report, session.measurer, samples[int(place)]),
                )
            case "POST", "decisions":
                choices = msgspec.json.decode(request["wsgi.input"].read(), type=list[_Choice])
                if all(0 <= each.place < len(samples) for each in choices):
                    session.decide([(samples[each.place], each.choice, each.comment) for each in choices])
                    return "200 OK", "text/plain", "Saved."
        return "404 Not Found", "text/plain", "There is no such sample."
