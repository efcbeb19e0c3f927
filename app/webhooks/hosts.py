"""Where webhooks may go. Addresses are read by the library that sends them, so both see the same host."""

from collections.abc import Sequence

import httpx

_PORTS = {"http": 80, "https": 443}


def parse_url(url: str) -> httpx.URL:
    """Raises ValueError unless a webhook could be sent to this address."""
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise ValueError(f"is not a URL ({error})") from None
    if parsed.scheme not in _PORTS or not parsed.host:
        raise ValueError("must begin with http:// or https:// and a host")
    if parsed.port is not None and not 0 < parsed.port < 2**16:
        raise ValueError("must have a port from 1 to 65535")
    if parsed.userinfo:
        raise ValueError("must not hold a user or a password")
    return parsed


def check_entries(entries: list[str]) -> list[str]:
    for entry in entries:
        _parse_entry(entry)
    return entries


def refusal(url: str, entries: Sequence[str]) -> str | None:
    """Why the operator's list forbids an address, or None if it allows it. Nothing is looked up."""
    parsed = parse_url(url)
    if {(parsed.raw_host, None), (parsed.raw_host, parsed.port or _PORTS[parsed.scheme])}.isdisjoint(
        map(_parse_entry, entries)
    ):
        return f"The operator has not listed {parsed.netloc.decode()} in CROSSVIEW_WEBHOOK_HOSTS."
    return None


def _parse_entry(entry: str) -> tuple[bytes, int | None]:
    fault = ValueError(f"{entry!r} is not of the form HOST or HOST:PORT")
    try:
        parsed = httpx.URL(f"//{entry}")  # with no scheme, so that a port of 80 or 443 is kept
    except httpx.InvalidURL:
        raise fault from None
    if not parsed.host or set(entry) & set("/?#@*"):
        raise fault
    return parsed.raw_host, parsed.port
