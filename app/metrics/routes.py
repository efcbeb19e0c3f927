from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from app.keys.access import Reader
from app.metrics.shared import SharedCollector
from app.problems import Problem
from app.service import ServiceDep

router = APIRouter(tags=["health"])


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(key: Reader, service: ServiceDep, request: Request) -> PlainTextResponse:
    """Prometheus text for this API process and for all the workers."""
    if key.scenes:
        raise Problem(403, "Metrics cover every scene, so they need a key that is not limited to some.")
    text = generate_latest(request.scope["metrics"]) + generate_latest(SharedCollector(service))
    return PlainTextResponse(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
