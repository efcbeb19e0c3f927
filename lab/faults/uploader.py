"""A client that never gives up."""

import random
import time
from base64 import b64encode
from typing import Any

import httpx

from lab.faults.cluster import Cluster

_TUS = {"Tus-Resumable": "1.0.0"}


class Uploader:
    """Sends a file to either API until one acknowledges it. `replies` counts what came back."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self.replies: list[int | str] = []

    def send(self, video: bytes, camera: str, resumably: bool) -> str:
        form = {"scene": "faults", "camera": camera, "framing": "person"}
        if not resumably:
            return str(self._insist("POST", "/clips", data=form, files={"file": video}).json()["id"])
        metadata = ",".join(f"{name} {b64encode(value.encode()).decode()}" for name, value in form.items())
        creation = _TUS | {"Upload-Length": str(len(video)), "Upload-Metadata": metadata}
        url = self._insist("POST", "/uploads", headers=creation).headers["location"]
        while not (upload := self._insist("GET", url).json())["clip_id"]:
            at = upload["offset"]
            headers = _TUS | {"Upload-Offset": str(at), "Content-Type": "application/offset+octet-stream"}
            self._try("PATCH", url, headers=headers, content=video[at : at + len(video) // 2 + 1])
        return str(upload["clip_id"])

    def _try(self, method: str, path: str, **content: Any) -> httpx.Response | None:
        try:
            reply = self._cluster.http.request(
                method, random.choice(self._cluster.apis).url + path, **content
            )
        except httpx.TransportError:
            self.replies.append("no reply")
        else:
            self.replies.append(reply.status_code)
            if reply.is_success:
                return reply
            if reply.is_client_error and reply.status_code not in (409, 423):
                reply.raise_for_status()
        time.sleep(0.3)
        return None

    def _insist(self, method: str, path: str, **content: Any) -> httpx.Response:
        for _ in range(1000):
            if reply := self._try(method, path, **content):
                return reply
        raise TimeoutError(f"{method} {path} never succeeded")
