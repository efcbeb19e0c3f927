"""Measuring the requests that this process serves."""

import time

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, disable_created_metrics
from starlette.types import ASGIApp, Message, Receive, Scope, Send

PREFIX = "crossview"
_BUCKETS_S = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)


class RequestMeter:
    """Middleware. A request is labelled with its OpenAPI operation, since its path holds ids and names."""

    def __init__(self, app: ASGIApp) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._app, self._registry = app, CollectorRegistry()
        ProcessCollector(PREFIX, registry=self._registry)
        self._requests = Counter(
            "http_requests", "Requests answered.", ["operation", "status"], PREFIX, registry=self._registry
        )
        self._waits = Histogram(
            "http_request_duration_seconds",
            "Time until a reply begins, so a long download or stream does not count.",
            ["operation"],
            PREFIX,
            registry=self._registry,
            buckets=_BUCKETS_S,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def send_measured(message: Message) -> None:
            if message["type"] == "http.response.start":
                operation = getattr(scope.get("route"), "name", None) or "none"
                self._requests.labels(operation, int(message["status"])).inc()
                self._waits.labels(operation).observe(time.perf_counter() - began)
            await send(message)

        scope["metrics"] = self._registry  # for the route that serves them
        await self._app(scope, receive, send_measured)
