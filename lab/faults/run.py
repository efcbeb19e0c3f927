"""The run itself, and what must hold after it."""

import json
import random
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx

from crossview.video import preview
from lab.faults.cluster import Cluster, SetUp
from lab.faults.uploader import Uploader
from lab.servers import wait_until


def _complaints(cluster: Cluster, sent: dict[str, bytes]) -> Iterator[str]:
    http = cluster.http
    with suppress(TimeoutError):
        wait_until(lambda: http.get("/scenes/faults").json().get("status") == "ready", 300, every_s=0.5)
    if (count := sum(http.get("/scenes/faults").json()["clips"].values())) != len(sent):
        yield f"{len(sent)} clips were acknowledged, but the scene has {count}"
    announced = _count_ready_events(http, next(iter(sent.values())))
    for clip_id, video in sent.items():
        clip = http.get(f"/clips/{clip_id}").json()
        if clip["status"] != "ready":
            yield f"clip {clip_id} is {clip['status']}: {clip.get('error')}"
        elif (len(clip["tracks"]), announced[clip_id]) != (1, 1):
            yield f"clip {clip_id} has {len(clip['tracks'])} tracks and {announced[clip_id]} ready events"
        if cluster.store.get(f"clips/{clip_id}/video").bytes() != video:
            yield f"clip {clip_id} is not stored as it was sent"


def _count_ready_events(http: httpx.Client, video: bytes) -> Counter[str]:
    """The stream has no end, so a clip of another scene marks one."""
    last = http.post(
        "/clips", data={"scene": "end", "camera": "a", "framing": "person"}, files={"file": video}
    )
    counts: Counter[str] = Counter()
    with http.stream("GET", "/events", params={"after": 0, "type": "clip.ready"}) as stream:
        for line in stream.iter_lines():
            if line.startswith("data:"):
                counts[clip_id := json.loads(line.removeprefix("data:"))["subject"]] += 1
                if clip_id == last.json()["id"]:
                    break
    return counts


def run_faults(
    set_up: SetUp, video: Path, clips: int, batch: int, outage_s: float, seed: int
) -> tuple[Counter[str], list[str]]:
    """Start a fault with each batch of clips. Gives a count of what happened, and all that went wrong."""
    rng, tally, uploads = random.Random(seed), Counter[str](), {}
    with Cluster(set_up, rng, outage_s) as cluster, ThreadPoolExecutor(4) as pool:
        preview(video, short := cluster.folder / "short.mp4", 0, 1)
        uploader, turns = Uploader(cluster), list[str]()
        for first in range(0, clips, batch):
            wait_until(cluster.is_whole)
            for index in range(first, min(first + batch, clips)):
                # A box that players skip makes each file different.
                unique = short.read_bytes() + (16).to_bytes(4) + b"free" + index.to_bytes(8)
                uploads[pool.submit(uploader.send, unique, str(index % 5), index % 3 == 0)] = unique
            time.sleep(rng.uniform(0, 0.06 * batch))
            turns = turns or rng.sample(list(cluster.faults), len(cluster.faults))
            print(f"From clip {first}: {(fault := turns.pop())}", file=sys.stderr)
            cluster.faults[fault]()
            tally[fault] += 1
        sent = {upload.result(): unique for upload, unique in uploads.items()}
        wait_until(cluster.is_whole)
        complaints = list(_complaints(cluster, sent))
    tally.update(f"reply {reply}" for reply in uploader.replies)
    tally["clips acknowledged"] = len(sent)
    if tally["reply 500"]:
        complaints.append(f"{tally['reply 500']} replies were 500")
    return tally, complaints
