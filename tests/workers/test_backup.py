"""The backup and the restore of docs/operations.md, on a service that is running."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

from obstore.store import from_url

from lab.servers import Service
from tests.actors import Actor
from tests.running import Running
from tests.videos import walker


def copy_database(running, target, program):
    if running.inside.db.is_sqlite:
        with closing(sqlite3.connect(running.inside.db.url.database)) as database:
            database.execute("VACUUM INTO ?", [str(target.folder / "data/crossview.db")])
        return
    source, empty = (server.environment["CROSSVIEW_DATABASE_URL"] for server in (running.server, target))
    dump = subprocess.check_output([program("pg_dump"), "--format=custom", source])
    subprocess.run(
        [program("pg_restore"), "--clean", "--if-exists", "--dbname", empty], input=dump, check=True
    )


def copy_videos(running, target):
    if running.inside.db.is_sqlite:
        shutil.copytree(running.server.folder / "data/videos", target.folder / "data/videos")
        return
    config = {name: value for name, value in target.environment.items() if name.startswith("AWS_")}
    options = {"allow_http": config.pop("AWS_ALLOW_HTTP")}
    source, empty = (
        from_url(server.environment["CROSSVIEW_STORAGE_URL"], config=config, client_options=options)
        for server in (running.server, target)
    )
    for entry in source.list().collect():
        empty.put(entry["path"], source.get(entry["path"]).bytes())


def test_a_restored_service_has_its_keys_answers_videos_and_queue(start, new_setup, program, scene):
    restored = Service(new_setup())
    shutil.rmtree(restored.folder / "data")
    (restored.folder / "data").mkdir()
    with start(workers=0) as running:
        here, _ = (running.plant(scene, camera, [Actor(1).track()]) for camera in "ab")
        answer = running.identify(track_id=here["track_ids"][0], top_k=1)
        queued = running.upload(walker(), scene, "c", framing="person")
        copy_database(running, restored, program)
        copy_videos(running, restored)
        restored.key = running.server.key

    with restored, Running(restored) as running:
        [match] = running.get(f"/identifications/{answer['id']}")["probes"][0]["matches"]
        assert match | {"person_id": None} == answer["probes"][0]["matches"][0]
        assert len(running.finished(f"/clips/{queued['id']}")["tracks"]) == 1
        assert running.http.get(f"/clips/{queued['id']}/video").status_code == 200
        assert [entry["subject"] for entry in running.items("/audit", action="clip.uploaded")] == [
            queued["id"]
        ]
