"""Checking a query and storing it, with its probe video if it has one."""

from sqlalchemy.orm import Session

from app.audit.service import record
from app.clips.intake import add_clip, stored
from app.clips.spool import Received
from app.identify.probes import obstacle_to, tracks_of_person
from app.identify.schemas import IdentifyForm
from app.identify.tables import Identification
from app.keys.tables import Key
from app.people.service import get_person
from app.problems import Problem
from app.scenes.service import cameras_of, get_scene
from app.service import Service
from app.tables import Clip
from app.tracks.service import get_track

_VIDEO_FIELDS = {"camera", "start", "framing", "at_s"}


def ask(service: Service, key: Key, form: IdentifyForm, received: Received | None) -> str:
    """Store a query, with its probe video if it has one, and give its id."""
    if [form.track_id, form.person_id, received].count(None) != 2:
        raise Problem(422, "Give exactly one of track_id, person_id and file.")
    if received:
        return _ask_by_video(service, key, form, received)
    if extra := _VIDEO_FIELDS & form.model_dump(exclude_defaults=True).keys():
        raise Problem(422, f"{', '.join(sorted(extra))}: only for a probe file.")
    with service.db.write() as session:
        clip = _probe_clip(session, key, form)
        if form.scene not in (None, clip.scene.name):
            raise Problem(422, "scene: the probe belongs to another, and no search crosses scenes.")
        return _add_query(session, key, form, clip, clip.camera.name if clip.camera else None)


def _probe_clip(session: Session, key: Key, form: IdentifyForm) -> Clip:
    """The clip of the track that is asked about, or of the person's longest."""
    if form.track_id:
        clip = get_track(session, key, form.track_id).clip
        if obstacle := obstacle_to(clip):
            raise Problem(409, obstacle)
        return clip
    person = get_person(session, key, form.person_id or "")
    if not (tracks := tracks_of_person(session, person.id, person.scene)):
        raise Problem(409, "The person's clips must be analysed again. Ask once they are ready.")
    return tracks[0].clip


def _ask_by_video(service: Service, key: Key, form: IdentifyForm, received: Received) -> str:
    if form.scene is None:
        raise Problem(422, "scene: required with a probe file.")
    with service.db.read() as session:
        get_scene(session, key, form.scene)
    with stored(service, key, received, form.start, form.framing) as (session, clip):
        if form.align == "clock" and clip.start_source == "assumed":
            raise Problem(422, "start: required for align=clock, since the file's tags give no time.")
        scene = get_scene(session, key, form.scene)
        for camera in cameras_of(session, scene.id):
            if camera.name == form.camera:
                clip.placed_at += camera.offset_at(clip.start_at)
        add_clip(session, clip, scene, None)
        return _add_query(session, key, form, clip, form.camera)


def _add_query(session: Session, key: Key, form: IdentifyForm, clip: Clip, camera: str | None) -> str:
    align = form.align or ("clock" if clip.camera or clip.start_source == "caller" else "search")
    settled = {"align": align, "camera": camera, "cues": list(dict.fromkeys(form.cues))}
    query = form.model_dump(mode="json") | settled
    session.add(row := Identification(scene_id=clip.scene_id, clip=clip, key_id=key.id, query=query))
    session.flush()
    asked = {name: query[name] for name in ("purpose", "track_id", "person_id", "align", "cues")}
    record(session, key, "identification.asked", clip.scene.name, row.id, clip_id=clip.id, **asked)
    return row.id
