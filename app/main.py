"""The HTTP application, put together from its features."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from app.audit.routes import router as audit
from app.clips.routes import router as clips
from app.dashboard.files import page_router
from app.dashboard.routes import router as dashboard
from app.dashboard.settings import DashboardSettings
from app.events.routes import router as events
from app.gate import Gate
from app.health.routes import router as health
from app.identify.answerer import Answerer
from app.identify.routes import router as identify
from app.keys.routes import router as keys
from app.metrics.requests import RequestMeter
from app.metrics.routes import router as metrics
from app.people.exports import router as exports
from app.people.routes import router as people
from app.problems import MEDIA_TYPE, ProblemDetails, is_outage, reply_to
from app.reports.routes import router as reports
from app.reviews.routes import router as reviews
from app.scenes.routes import router as scenes
from app.service import Service
from app.sync.routes import router as sync
from app.tracks.routes import router as tracks
from app.uploads.routes import router as uploads
from app.webhooks.routes import router as webhooks

ROUTERS = (
    clips,
    uploads,
    tracks,
    identify,
    scenes,
    sync,
    people,
    exports,
    reviews,
    dashboard,
    reports,
    events,
    webhooks,
    metrics,
    keys,
    audit,
    health,
)
_PROBLEM = {"content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDetails"}}}}
log = logging.getLogger(__name__)


def create_app(service: Service) -> FastAPI:
    app = FastAPIOffline(  # which serves Swagger UI itself, where FastAPI would send browsers to a CDN
        title="crossview",
        summary="Who in the other cameras is the same person?",
        version=version("crossview"),
        lifespan=_lifespan,
        redoc_url=None,
        static_url="/docs/static",
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        responses={
            "4XX": _PROBLEM | {"description": "The request was refused."},
            "5XX": _PROBLEM | {"description": "The service cannot do it now."},
        },
        exception_handlers={HTTPException: _refuse, RequestValidationError: _refuse},
    )
    app.openapi = partial(_with_problem_schema, app.openapi)  # type: ignore[method-assign]
    app.state.service, app.state.answerer = service, Answerer(service)
    for router in (*ROUTERS, page_router(DashboardSettings())):
        app.include_router(router)
    app.add_middleware(Gate, service=service)
    app.add_middleware(RequestMeter)
    if origins := service.settings.cors_origins:  # with no credentials: other origins must send a key
        every = ["*"]
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=every,
            allow_headers=every,
            expose_headers=every,
        )
    return app


def _with_problem_schema(describe: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    document = describe()
    document["components"]["schemas"]["ProblemDetails"] = ProblemDetails.model_json_schema()
    return document


async def _refuse(_: Request, error: Exception) -> Response:
    return reply_to(error)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    await run_in_threadpool(service.spool.warm)
    chores = [
        asyncio.create_task(_repeat(0.2, app.state.answerer.catch_up)),
        asyncio.create_task(_repeat(5, lambda: run_in_threadpool(service.tidy))),
    ]
    yield
    for chore in chores:
        chore.cancel()


async def _repeat(pause_s: float, chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            await chore()
        except Exception as error:
            log.warning("a background task failed: %s", error, exc_info=not is_outage(error))
            await asyncio.sleep(2)
        await asyncio.sleep(pause_s)
