"""The HTTP client behind the commands, and the options that they share."""

import time
from collections.abc import Iterator
from http import HTTPStatus
from typing import Annotated, Any, Self
from urllib.parse import quote

import httpx
import typer

from cli.errors import CommandError

Json = dict[str, Any]

DEFAULT_URL = "http://127.0.0.1:8000"
Url = Annotated[str, typer.Option(envvar="CROSSVIEW_URL", help="The service's address.")]
Key = Annotated[
    str | None,
    typer.Option(envvar="CROSSVIEW_API_KEY", help="The API key. The variable keeps it out of shell history."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]

UNFINISHED = ("queued", "processing")
_PASSING = (423, 429, 502, 503, 504)  # refusals that end by themselves
_PATIENCE_S = 120  # outlasts a restart of the service
_KEY_HINT = "Set CROSSVIEW_API_KEY to a key from `crossview keys create NAME --scope admin`."


class ServiceError(CommandError):
    """The service answered with a problem."""

    def __init__(self, reply: httpx.Response) -> None:
        self.status = reply.status_code
        hint = f" {_KEY_HINT}" if self.status == HTTPStatus.UNAUTHORIZED else ""
        super().__init__(f"{_explain(reply).rstrip('.')} (HTTP {self.status}).{hint}")


def _explain(reply: httpx.Response) -> str:
    if reply.is_redirect:
        return f"The service has moved to {reply.headers.get('location')}; give its address as --url"
    if reply.content and reply.headers.get("content-type", "").startswith("application/problem+json"):
        problem = reply.json()
        return str(problem.get("detail") or problem.get("title"))
    return f"{reply.request.url} answered {reply.reason_phrase!r}"


def path(*segments: str) -> str:
    """A URL path in which each segment stays one segment, whatever it holds."""
    return "".join(
        "/" + (quote(segment, safe="") if segment.strip(".") else segment.replace(".", "%2E"))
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

    def request(self, method: str, url: str, **content: Any) -> httpx.Response:
        """A successful reply. The request may be sent again, so it must be safe to repeat."""
        waited_s, pause_s = 0.0, 0.25
        while True:
            try:
                reply = self._http.request(method, url, **content)
            except httpx.TransportError as error:
                if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) and not self._reached:
                    raise CommandError(
                        f"No service answers at {self.url} ({error}). "
                        "Start one with `crossview serve`, or set CROSSVIEW_URL."
                    ) from error
                failure = CommandError(f"Lost the connection to {self.url} ({error!r}).")
            else:
                if reply.is_success:
                    self._reached = True
                    return reply
                failure = ServiceError(reply)
                if reply.status_code not in _PASSING:
                    raise failure
            if waited_s > _PATIENCE_S:
                raise failure
            self._reached = True
            time.sleep(pause_s)
            waited_s, pause_s = waited_s + pause_s, min(2 * pause_s, 8)

    def get(self, url: str, **content: Any) -> Json:
        return _body(self.request("GET", url, **content))

    def finish(self, method: str, url: str, **content: Any) -> Json:
        """Make a request, and wait for the work behind it."""
        reply = self.request(method, url, **content)
        where, pause_s = reply.headers.get("location", str(reply.url)), 0.05
        body = _body(reply)
        while body.get("status") in UNFINISHED:
            time.sleep(pause_s)
            body, pause_s = self.get(where), min(1.5 * pause_s, 1)
        if body.get("status") == "failed":
            raise CommandError(body.get("error") or f"The work at {where} failed.")
        return body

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
