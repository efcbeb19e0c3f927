from typing import Literal

from fastapi import APIRouter
from pydantic import Field

from app.health.service import live_workers
from app.problems import Problem
from app.schemas import Output
from app.service import ServiceDep

router = APIRouter(tags=["health"])


class Health(Output):
    status: Literal["ok"] = "ok"


class Readiness(Health):
    workers: int = Field(description="How many have their models loaded.")


@router.get("/healthz")
async def get_health() -> Health:
    """Succeeds while this process runs."""
    return Health()


@router.get("/readyz")
def get_readiness(service: ServiceDep) -> Readiness:
    """Succeeds when a clip can be accepted and a worker has its models loaded."""
    with service.db.read() as session:
        workers = len(live_workers(session))
    if not workers:
        raise Problem(503, "No worker has its models loaded.", {"Retry-After": "1"})
    service.spool.check_room(0)
    service.storage.check()
    return Readiness(workers=workers)
