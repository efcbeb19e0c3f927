"""Which tracks a query asks about."""

import numpy as np
import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.identify.schemas import IdentifyForm, numbers
from app.people.service import survivor
from app.tables import Clip, Scene, TrackRow
from app.tracks.index import Sighting, get_tracks, made_by
from crossview.arrays import Floats
from crossview.methods import VERSIONS
from crossview.track import Track
from crossview.tracking.boxes import overlap

_MOST_TRACKS_OF_PERSON = 20
_SAME_MOMENT_S = 0.25
_LEAST_OVERLAP = 0.1


class NoProbeError(Exception):
    """The query points at nobody."""


def tracks_of_person(session: Session, person_id: str, scene: Scene) -> list[TrackRow]:
    """A person's longest tracks that can be compared, longest first."""
    theirs = TrackRow.person_id == survivor(session, person_id), made_by(VERSIONS[scene.method])
    query = (
        sa.select(TrackRow).join(Clip).where(*theirs).order_by(TrackRow.start_s - TrackRow.end_s, TrackRow.id)
    )
    return list(session.scalars(query.limit(_MOST_TRACKS_OF_PERSON)))


def obstacle_to(clip: Clip) -> str | None:
    """Why a clip's tracks cannot be compared with its scene's."""
    if clip.status == "ready" and clip.version == VERSIONS[clip.scene.method]:
        return None
    if clip.camera is None:
        return (
            f"The probe video was analysed by {clip.version}, which the scene no longer uses. Send it again."
        )
    return "The probe's clip must be analysed again, which gives its tracks new ids. Ask once it is ready."


def people_asked(session: Session, form: IdentifyForm, clip: Clip) -> list[list[Sighting]]:
    """The tracks of each person in the probe. The first of each lies in `clip`."""
    if obstacle := obstacle_to(clip):
        raise NoProbeError(obstacle)
    if form.person_id:
        track_ids = [track.id for track in tracks_of_person(session, form.person_id, clip.scene)]
    elif form.track_id:
        track_ids = [form.track_id]
    else:
        track_ids = _tracks_in_video(session, form, clip)
    found = [
        each._replace(camera=each.camera or form.camera or "") for each in get_tracks(session, track_ids)
    ]
    if not (form.person_id or form.track_id):
        return [[sighting] for sighting in found]
    found.sort(key=lambda each: (each.clip_id != clip.id, track_ids.index(each.track_id)))
    if not found or found[0].clip_id != clip.id:
        raise NoProbeError("The probe's track was replaced before it could be compared. Ask again.")
    return [found]


def _tracks_in_video(session: Session, form: IdentifyForm, clip: Clip) -> list[str]:
    tracks = sa.select(TrackRow).where(TrackRow.clip_id == clip.id)
    if form.at_s is None:
        return [row.id for row in session.scalars(tracks)]
    fits = []
    near = (TrackRow.start_s <= form.at_s + _SAME_MOMENT_S, TrackRow.end_s >= form.at_s - _SAME_MOMENT_S)
    for row in session.scalars(tracks.where(*near)):
        track = Track.from_bytes(row.features)
        moment = np.abs(track.times_s - form.at_s).argmin()
        if abs(track.times_s[moment] - form.at_s) <= _SAME_MOMENT_S:
            fits.append((_fit(form, track.boxes[moment]), row.id))
    if not fits or max(fits)[0] <= 0:
        raise NoProbeError(f"Nobody was found at that {'point' if form.point else 'box'} at {form.at_s:g} s.")
    return [max(fits)[1]]


def _fit(form: IdentifyForm, box: Floats) -> float:
    """Above 0 if a person's box may be the one meant, and higher the better."""
    if form.point:
        from_centre = np.abs(numbers(form.point) - (box[:2] + box[2:] / 2)) / np.maximum(box[2:] / 2, 1)
        return 1 - float(from_centre.max())
    return float(overlap(np.array(numbers(form.box or "")), box)) - _LEAST_OVERLAP
