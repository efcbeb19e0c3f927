"""The HTTP client behind the commands, and the options that they share."""

import time
from collections.abc import Callable, Collection, Iterator
from http import HTTPStatus
from typing import Annotated, Any, Self, TypeVar
from urllib.parse import quote

import httpx
import typer

from cli.errors import CommandError
from cli.output import remark

Json = dict[str, Any]
Result = TypeVar("Result")

DEFAULT_URL = "http://127.0.0.1:8000"
Url = Annotated[str, typer.Option(envvar="CROSSVIEW_URL", help="The service's address.")]
Key = Annotated[
    str | None,
    typer.Option(envvar="CROSSVIEW_API_KEY", help="The API key. The variable keeps it out of shell history."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]

UNFINISHED = ("queued", "processing")
PASSING = (None, 423, 429, 502, 503, 504)  # failures that end by themselves
_PATIENCE_S = 120
_QUICK_POLLS = 14
_KEY_HINT = "Set CROSSVIEW_API_KEY to a key from `crossview keys create NAME --scope admin`."


class ServiceError(CommandError):
    """A request was refused with `status`, or got no reply."""

    def __init__(self, status: int | None, message: str) -> None:
        super().__init__(message)
        self.status = status


def _explain(reply: httpx.Response) -> str:
    if reply.is_redirect:
        cause = f"The service has moved to {reply.headers.get('location')}; give its address as --url"
    elif reply.content and reply.headers.get("content-type") == "application/problem+json":
        cause = reply.json()["detail"].rstrip(".")
    else:
        cause = f"{reply.request.url} answered {reply.reason_phrase!r}"
    hint = f" {_KEY_HINT}" if reply.status_code == HTTPStatus.UNAUTHORIZED else ""
    return f"{cause} (HTTP {reply.status_code}).{hint}"


def patiently(attempt: Callable[[], Result], passing: Collection[int | None] = PASSING) -> Result:
    """Repeat an attempt for as long as a restart of the service may take."""
    waited_s, pause_s = 0.0, 0.25
    while True:
        try:
            return attempt()
        except ServiceError as error:
            if error.status not in passing or waited_s > _PATIENCE_S:
                raise
            if pause_s == 2:
                remark(f"{error} Trying again.")
            if error.status != HTTPStatus.LOCKED:  # the service is at work, and its locks lapse
                waited_s += pause_s
        time.sleep(pause_s)
        pause_s = min(2 * pause_s, 8)


def given(**fields: object) -> Json:
    """The fields that have a value, so that the service's defaults hold for the rest."""
    return {name: value for name, value in fields.items() if value is not None}


def path(*segments: str) -> str:
    """A URL path in which each segment stays one segment, whatever it holds."""
    return "".join(
        "/"
        + (quote(segment, safe="", errors="replace") if segment.strip(".") else segment.replace(".", "%2E"))
        for segment in segments
    )


class Client:
    """Makes requests, turns failures into `CommandError`, and rides out a service that comes back."""

    def __init__(self, url: str, key: str | None) -> None:
        key = (key or "").strip()
        if not (key.isascii() and key.isprintable() and key):
            raise CommandError(f"No usable API key was given. {_KEY_HINT}")
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise CommandError(f"{url!r} is not an address: {error}") from error
        if address.scheme not in ("http", "https") or not address.host:
            raise CommandError(f"{url!r} is not an address such as {DEFAULT_URL}.")
        self.url = url.rstrip("/")
        self._reached = False
        self._http = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {key}"},
            timeout=httpx.Timeout(600, connect=10),
            # A proxy set in the environment cannot reach this machine, and should not see the key.
            trust_env=address.host not in ("127.0.0.1", "::1", "localhost"),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def attempt(self, method: str, url: str, **content: Any) -> httpx.Response:
        """A successful reply, at the first try."""
        try:
            reply = self._http.request(method, url, **content)
        except httpx.TransportError as error:
            if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) and not self._reached:
                raise CommandError(
                    f"No service answers at {self.url} ({error}). "
                    "Start one with `crossview serve`, or set CROSSVIEW_URL."
                ) from error
            raise ServiceError(None, f"The connection to {self.url} failed ({error!r}).") from error
        self._reached = True
        if reply.is_redirect and reply.headers.get("location", "").startswith("/people/"):  # who was merged
            return self.attempt(method, reply.headers["location"], **content)
        if not reply.is_success:
            raise ServiceError(reply.status_code, _explain(reply))
        return reply

    def request(self, method: str, url: str, **content: Any) -> httpx.Response:
        """A successful reply. The request may be sent again, so it must be safe to repeat."""
        return patiently(lambda: self.attempt(method, url, **content))

    def get(self, url: str, **content: Any) -> Json:
        return _body(self.request("GET", url, **content))

    def post(self, url: str, **content: Any) -> Json:
        return _body(self.request("POST", url, **content))

    def finish(self, method: str, url: str, **content: Any) -> Json:
        """Make a request, and wait for the work behind it."""
        reply = self.request(method, url, **content)
        body, where = _body(reply), reply.headers.get("location", str(reply.url))
        pauses = self.pauses()
        while body.get("status") in UNFINISHED:
            next(pauses)
            body = self.get(where)
        if body.get("status") == "failed":
            raise CommandError(body.get("error") or f"The work at {where} failed.")
        return body

    def pauses(self) -> Iterator[None]:
        """Each step waits before the next poll. A wait that grows long is explained, if the service can."""
        for step in range(_QUICK_POLLS):
            time.sleep(1.25 ** (step - _QUICK_POLLS))
            yield
        try:
            self.attempt("GET", "/readyz")
        except ServiceError as error:
            remark(f"{error} Waiting.")
        while True:
            time.sleep(1)
            yield

    def items(self, page: Json) -> Iterator[Json]:
        """The items of a list, from this page on."""
        yield from page["items"]
        while page["next"]:
            page = self.get(page["next"])
            yield from page["items"]


def _body(reply: httpx.Response) -> Json:
    try:
        return dict(reply.json())
    except (TypeError, ValueError) as error:
        raise CommandError(f"{reply.request.url} did not answer as a crossview service does.") from error
