from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.responses import HTMLResponse
from starlette.concurrency import run_in_threadpool

from app.audit.service import record, record_view
from app.identify.schemas import MatchOut, ProbeOut
from app.keys.access import Reader
from app.problems import Problem
from app.reports.cutter import Cutter
from app.reports.document import render_report
from app.reports.service import Report, add_excerpts, answered, gather_report
from app.service import ServiceDep


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with closing(Cutter(app.state.service)) as app.state.cutter:
        yield


router = APIRouter(tags=["identify"], lifespan=_lifespan)


def _report(identification_id: str, key: Reader, service: ServiceDep) -> Report:
    with service.db.read() as session:
        report = gather_report(session, answered(session, key, identification_id))
    with service.db.write() as session:
        record(session, key, "identification.exported", report.answer.scene, identification_id)
    return report


def _pair(
    identification_id: str,
    key: Reader,
    service: ServiceDep,
    track_id: Annotated[str, Query(description="One of the identification's probes.")],
    other_track_id: Annotated[str, Query(description="One of that probe's matches.")],
) -> tuple[ProbeOut, MatchOut]:
    with service.db.read() as session:
        answer = answered(session, key, identification_id)
    for probe in answer.probes:
        for match in probe.matches:
            if (probe.track_id, match.track_id) == (track_id, other_track_id):
                record_view(service.db, key, "excerpt.viewed", answer.scene, answer.id)
                return probe, match
    raise Problem(404, "The identification has no such pair of tracks.")


@router.get("/identifications/{identification_id}/report", response_class=HTMLResponse)
async def export_report(
    report: Annotated[Report, Depends(_report)], key: Reader, request: Request
) -> HTMLResponse:
    """One file that opens offline: excerpts, source files and times, coverage and verdicts."""
    await add_excerpts(report, request.app.state.cutter, key)
    headers = {"Content-Disposition": f'attachment; filename="identification-{report.answer.id}.html"'}
    return HTMLResponse(await run_in_threadpool(render_report, report, key.name), headers=headers)


@router.get(
    "/identifications/{identification_id}/excerpt",
    response_class=Response,
    responses={200: {"content": {"video/mp4": {"schema": {"type": "string", "format": "binary"}}}}},
)
async def get_excerpt(
    pair: Annotated[tuple[ProbeOut, MatchOut], Depends(_pair)], key: Reader, request: Request
) -> Response:
    """A few seconds of a probe and a candidate, close up and side by side."""
    _, excerpt = await request.app.state.cutter.cut(key, *pair)
    return Response(excerpt.mp4, media_type="video/mp4")
