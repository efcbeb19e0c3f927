"""Walks every route, so that a new one cannot go without a scope or leak past a key's scenes."""

from base64 import b64encode

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from app.main import create_app
from app.scenes.service import find_scene
from tests.actors import Actor
from tests.running import at, problem
from tests.videos import nobody
from workers.people import regroup_people

OPEN = {"/healthz", "/readyz", "/openapi.json", "/docs", "/", "/embed", "/dashboard/session"}
# Any one of the scopes will do, and so will `admin`. The names are the operation ids that clients rely on.
SCOPES = {
    "upload": "upload_clip change_clip retry_clip put_scene put_camera sync_scene describe_uploads "
    "create_upload get_upload_offset get_upload append_to_upload delete_upload",
    "identify": "identify",
    "read": "list_clips get_video list_tracks get_track list_identifications list_scenes get_scene "
    "list_people get_person list_appearances get_pose export_people export_mot export_coco stream_events "
    "get_metrics get_footage get_window export_report get_excerpt",
    "review": "add_review withdraw_review",
    "read upload": "get_clip get_sync",
    "read identify": "get_identification",
    "read review": "list_reviews list_review_queue",
    "read upload identify review": "get_session sign_in sign_out",
    "": "delete_clip delete_scene delete_identification add_key list_keys delete_key list_audit export_audit "
    "add_webhook list_webhooks get_webhook change_webhook delete_webhook",
}
ALLOWED = {name: set(scopes.split()) for scopes, names in SCOPES.items() for name in names.split()}
# These name no scene, and give a limited key only what is its own.
GENERAL = {"list_clips", "list_tracks", "list_identifications", "list_scenes", "list_audit", "export_audit"}
GENERAL |= {"list_webhooks", "describe_uploads", "get_session", "sign_in", "sign_out"}
TUS = {"Tus-Resumable": "1.0.0", "Upload-Offset": "0", "Content-Type": "application/offset+octet-stream"}
RECEIVER = "127.0.0.1:1"  # with no worker, nothing is ever sent
SECRET = "secret-scene"


@pytest.fixture(scope="module")
def running(start):
    with start(workers=0, webhook_hosts=RECEIVER) as running:
        yield running


@pytest.fixture(scope="module")
def routes(running):
    found = iter_route_contexts(create_app(running.inside).routes)
    return [
        route
        for route in found
        if route.path not in OPEN and not route.path.startswith(("/static/", "/docs/"))
    ]


@pytest.fixture(scope="module")
def requests(running, routes):
    """For each route, a request that is sound, and is about the secret scene."""
    http, form = running.http, {"scene": SECRET, "camera": "a"}
    one, other = (running.plant(SECRET, camera, [Actor(1).track()]) for camera in "ab")
    pair = {"track_id": one["track_ids"][0], "other_track_id": other["track_ids"][0], "verdict": "confirm"}
    with running.inside.db.read() as session:
        scene_id = find_scene(session, SECRET).id
    regroup_people(running.inside, scene_id)
    metadata = ",".join(f"{name} {b64encode(value.encode()).decode()}" for name, value in form.items())
    upload = TUS | {"Upload-Length": "10", "Upload-Metadata": metadata}
    hook = {"url": f"http://{RECEIVER}/", "scenes": [SECRET]}
    ids = form | {
        "clip_id": one["id"],
        "track_id": pair["track_id"],
        "person_id": running.get(f"/tracks/{pair['track_id']}")["person_id"],
        "identification_id": running.identify(track_id=pair["track_id"])["id"],
        "review_id": http.post("/reviews", json=pair).json()["id"],
        "upload_id": http.post("/uploads", headers=upload).headers["location"].split("/")[-1],
        "webhook_id": http.post("/webhooks", json=hook).json()["id"],
        "key_id": running.get("/session")["id"],
    }
    contents = {
        "upload_clip": {"data": form, "files": {"file": nobody()}},
        "identify": {"data": {"track_id": pair["track_id"]}},
        "create_upload": {"headers": upload},
        "add_review": {"json": pair},
        "add_webhook": {"json": hook},
        "add_key": {"json": {"name": "wider", "scopes": ["admin"]}},
        "get_window": {"params": {"from": at(0)}},
        "get_excerpt": {"params": {name: pair[name] for name in ("track_id", "other_track_id")}},
        "stream_events": {"params": {"scene": SECRET}},
    }

    def request(route):
        [method] = route.methods
        default = {"json": {}} if method in ("PUT", "PATCH") else {}
        default = {"headers": TUS} if route.path.startswith("/uploads/") else default
        return {"method": method, "url": route.path_format.format(**ids), **contents.get(route.name, default)}

    return {route.name: request(route) for route in routes}


def send(running, request, key):
    """With no headers but the key's and the request's own, and no cookie."""
    request = request | {
        "url": running.server.url + request["url"],
        "headers": request.get("headers", {}) | key,
    }
    return running.http.send(httpx.Request(**request))


def test_every_route_is_accounted_for_and_documents_its_scopes(running, routes):
    assert {route.name for route in routes} == set(ALLOWED)
    for path, operations in running.get("/openapi.json")["paths"].items():
        for operation in () if path in OPEN else operations.values():
            [required] = operation["security"]
            assert set(required["HTTPBearer"]) - {"admin"} == ALLOWED[operation["operationId"]]


def test_every_route_demands_a_key(running, requests):
    for key in ({}, {"Authorization": "Bearer cv_wrong"}):
        statuses = {name: send(running, request, key).status_code for name, request in requests.items()}
        assert statuses == dict.fromkeys(requests, 401)


@pytest.mark.parametrize("scope", ["upload", "identify", "read", "review"])
def test_every_route_demands_its_scope(running, requests, scope):
    key, barred = running.key(scope), [name for name in requests if scope not in ALLOWED[name]]
    statuses = {name: send(running, requests[name], key).status_code for name in barred}
    assert statuses == dict.fromkeys(barred, 403)


def test_every_route_keeps_a_limited_key_out_of_other_scenes(running, requests):
    key = running.key("admin", scenes=["own-scene"])
    for name, request in requests.items():
        reply = send(running, request, key)
        if name in GENERAL:
            assert reply.is_success, name
            assert SECRET not in reply.text and requests["get_clip"]["url"][7:] not in reply.text, name
        else:
            assert reply.status_code in (403, 404), name
    for path in ("/clips", "/tracks", "/identifications", "/audit"):
        problem(running.http.get(path, params={"scene": SECRET}, headers=key), 403)
    assert running.http.put("/scenes/own-scene", json={}, headers=key).is_success
    assert running.get(f"/scenes/{SECRET}")["clips"]["ready"] == 2
