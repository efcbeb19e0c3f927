import csv
import io
import json

import pytest
import sqlalchemy as sa

from app.audit.tables import AuditEntry
from app.spreadsheets import csv_line
from lab.servers import wait_until
from tests.actors import VERSION, Actor
from tests.videos import nobody


def test_the_log_tells_who_did_what_and_outlives_the_scene(api, scene):
    clerk = api.key("upload", "identify", "read")
    uploaded = api.send("/clips", nobody(), clerk, scene=scene, camera="c").json()
    [track_id], _ = (api.plant(scene, camera, [Actor(1).track()])["track_ids"] for camera in "ab")
    for _ in range(3):
        api.http.get(f"/tracks/{track_id}", headers=clerk)
    asked = api.http.post("/identify", data={"track_id": track_id, "purpose": "lost child"}, headers=clerk)
    api.get(asked.headers["location"])
    api.http.delete(f"/scenes/{scene}").raise_for_status()

    entries = list(api.items("/audit", scene=scene, limit=4))
    assert [(entry["action"], entry["key_name"] == "upload-identify-read") for entry in entries] == [
        ("clip.uploaded", True),
        ("track.viewed", True),
        ("identification.asked", True),
        ("identification.answered", True),
        ("identification.viewed", False),
        ("scene.deleted", False),
    ]
    assert (entries[0]["subject"], entries[0]["detail"]["sha256"]) == (uploaded["id"], uploaded["sha256"])
    assert entries[2]["request_id"] == asked.headers["x-request-id"]
    answered = {"purpose": "lost child", "version": VERSION, "status": "ready", "outcomes": ["match"]}
    assert entries[3]["detail"] == answered


def test_the_export_is_safe_in_a_spreadsheet_and_is_itself_logged(api, scene):
    api.upload(nobody(), f"={scene}", 'north, "upper"')
    [row] = csv.DictReader(io.StringIO(api.http.get("/audit.csv", params={"scene": f"={scene}"}).text))

    assert (row["scene"], json.loads(row["detail"])["camera"]) == (f"'={scene}", 'north, "upper"')
    assert api.get("/audit", order="newest", limit=1)["items"][0]["action"] == "audit.exported"
    assert csv_line([-1.5, " @x", "a"]) == "-1.5,' @x,a\r\n"


@pytest.mark.parametrize("change", [sa.delete(AuditEntry), sa.update(AuditEntry).values(action="x")])
def test_the_database_refuses_to_rewrite_the_log(api, change):
    with pytest.raises(sa.exc.DBAPIError, match="append-only"), api.inside.db.write() as session:
        session.execute(change)


def test_each_request_is_one_json_line_under_its_id(api, scene):
    reply = api.http.get("/scenes/two%0Alines?key=secret", headers={"X-Request-ID": scene})
    wait_until(lambda: scene in api.server.log.read_text(), 60)
    [line] = [line for line in api.server.log.read_text().splitlines() if scene in line]

    assert reply.headers["x-request-id"] == scene
    wanted = {"request_id": scene, "method": "GET", "path": "/scenes/two\nlines", "status": 404}
    assert wanted.items() <= json.loads(line).items()
    assert "secret" not in line
