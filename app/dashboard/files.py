"""Serving the page's own files, which hold no data and so need no key."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse

from app.dashboard.settings import DashboardSettings
from app.keys.schemas import KeyOut
from app.problems import Problem

STATIC = Path(__file__).parent / "static"

# Named here because the system's table may call a script plain text, which a browser will not run.
_MEDIA_TYPES = {
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "media-src 'self' blob:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
)


def _document(name: str, framed_by: list[str]) -> FileResponse:
    ancestors = " ".join(framed_by) or "'none'"
    headers = {
        "Content-Security-Policy": f"{_POLICY}; frame-ancestors {ancestors}",
        "Referrer-Policy": "same-origin",
    }
    return FileResponse(STATIC / name, headers=headers, media_type="text/html")


def page_router(settings: DashboardSettings) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    assets = {path.relative_to(STATIC).as_posix(): path for path in STATIC.rglob("*")}

    @router.get("/")
    async def get_page() -> Response:
        return _document("index.html", [])

    @router.get("/embed")
    async def get_embed() -> Response:
        return _document("embed.html", ["'self'", *settings.embed_origins])

    @router.get("/static/{name:path}")
    async def get_asset(name: str) -> Response:
        if (path := assets.get(name)) is None or path.suffix not in _MEDIA_TYPES:
            raise Problem(404, "There is no such file.")
        return FileResponse(path, media_type=_MEDIA_TYPES[path.suffix])

    @router.get("/dashboard/session")
    async def get_visitor(request: Request) -> KeyOut | None:
        """Unlike `/session`, this does not count being signed out as an error."""
        return KeyOut.model_validate(request.state.key) if request.state.key else None

    return router
