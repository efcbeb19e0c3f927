from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.actors import Actor
from tests.videos import nobody


def test_fifty_clients_at_once_get_no_server_error(live, scene):
    tracks = [live.plant(scene, camera, [Actor(seed).track() for seed in range(5)]) for camera in "ab"]

    def client(number):
        track_id = tracks[0]["track_ids"][number % 5]
        clip = live.send("/clips", nobody(0.3), scene=scene, camera=f"c{number % 7}", framing="person")
        answer = live.http.post("/identify", data={"track_id": track_id, "wait_s": 600})
        assert answer.json()["probes"][0]["matches"][0]["track_id"] == tracks[1]["track_ids"][number % 5]
        replies = [clip, answer, live.http.get(f"/tracks/{track_id}"), live.http.get(f"/scenes/{scene}")]
        if number % 2:
            replies.append(live.http.delete(clip.headers["location"]))
        return [reply.status_code for reply in replies]

    with ThreadPoolExecutor(50) as pool:
        statuses = Counter(status for statuses in pool.map(client, range(50)) for status in statuses)

    assert statuses == {202: 50, 200: 150, 204: 25}
    assert live.finished(f"/scenes/{scene}")["clips"] == {
        "queued": 0,
        "processing": 0,
        "ready": 27,
        "failed": 0,
    }
