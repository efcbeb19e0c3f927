"""Where each clip lies in scene time: its start by its camera's clock, and that clock's correction."""

from itertools import pairwise

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.scenes.changes import clip_changed, scene_changed
from app.tables import Camera, Clip, StartSource
from crossview.filenames import gopro_place

_TAG_PRECISION_S = 1.0  # creation times are whole seconds


def first_start(session: Session, camera: Camera) -> float | None:
    """The stated time of a camera's first clip."""
    return session.scalar(sa.select(sa.func.min(Clip.start_at)).where(Clip.camera_id == camera.id))


def set_clock(session: Session, camera: Camera, offset_s: float, drift_ppm: float, *, synced: bool) -> None:
    """Correct a camera's clock. The offset holds at its first clip, and drift accrues from there."""
    first_at = first_start(session, camera)
    camera.anchor_at = camera.anchor_at if first_at is None else first_at
    camera.offset_s, camera.drift_ppm, camera.synced = offset_s, drift_ppm, synced
    moved = sa.update(Clip).where(Clip.camera_id == camera.id)
    session.execute(moved.values(placed_at=Clip.start_at + camera.offset_at(Clip.start_at)))
    scene_changed(session, camera.scene)


def correct_start(session: Session, clip: Clip, start_at: float) -> None:
    """Take a start from the caller. Tracks count from their clip's first frame, so they stay as they are."""
    _set_start(session, clip, start_at, "caller")
    _chain_chapters(session, clip)


def _set_start(session: Session, clip: Clip, start_at: float, source: StartSource) -> None:
    moves = start_at != clip.start_at and clip.status == "ready"
    if moves:
        clip_changed(session, clip)  # for the time that it leaves
    clip.start_at, clip.start_source = start_at, source
    clip.placed_at = start_at + (clip.camera.offset_at(start_at) if clip.camera else 0)
    if moves:
        clip_changed(session, clip)


def place(session: Session, clip: Clip, camera: Camera) -> None:
    """Settle the start of a clip that was just stored, and of the chapters that follow it."""
    if not camera.anchor_at:
        camera.anchor_at = clip.start_at
    if clip.start_source == "assumed":
        _set_start(session, clip, *_assume_start(session, clip, camera))
    else:
        _set_start(session, clip, clip.start_at, clip.start_source)
    _chain_chapters(session, clip)


def _assume_start(session: Session, clip: Clip, camera: Camera) -> tuple[float, StartSource]:
    """With nothing to go by, a camera's files follow one another, and cameras start together."""
    others = sa.select(Clip).where(Clip.id != clip.id).limit(1)
    if last := session.scalar(others.where(Clip.camera_id == camera.id).order_by(Clip.start_at.desc())):
        return last.start_at + last.duration_s, "previous_clip"
    footage = others.where(Clip.scene_id == clip.scene_id, Clip.camera_id.is_not(None))
    return (session.scalar(footage.order_by(Clip.placed_at)) or clip).placed_at, "assumed"


def _chain_chapters(session: Session, clip: Clip) -> None:
    """From a clip on, make each chapter start where the one before it ends.

    A chapter is a file whose tag repeats the previous file's, or is within rounding of its end.
    They may arrive in any order, so this goes on until a start stays as it was.
    """
    if clip.camera is None or clip.tagged_at is None:
        return
    own = sa.select(Clip).where(Clip.camera_id == clip.camera_id)
    movable = own.where(Clip.tagged_at == clip.tagged_at, Clip.start_source != "caller")
    if session.scalar(movable.limit(1)) is None:
        return
    tag: StartSource = "timecode" if clip.start_source == "timecode" else "creation_time"
    earlier = own.where(Clip.tagged_at < clip.tagged_at).order_by(Clip.tagged_at.desc(), Clip.start_at.desc())
    previous = session.scalar(earlier.limit(1))
    at: float | None = clip.tagged_at
    while at is not None:
        chapters = sorted(session.scalars(own.where(Clip.tagged_at == at)), key=_chapter_order)
        starts = [chapter.start_at for chapter in chapters]
        for before, chapter in pairwise([previous, *chapters]):
            if chapter and chapter.start_source != "caller":
                _follow(session, chapter, before, at, tag)
        if at != clip.tagged_at and starts == [chapter.start_at for chapter in chapters]:
            return
        previous = chapters[-1]
        at = session.scalar(own.with_only_columns(sa.func.min(Clip.tagged_at)).where(Clip.tagged_at > at))


def _follow(session: Session, clip: Clip, before: Clip | None, tagged_at: float, tag: StartSource) -> None:
    if before:
        end_at = before.start_at + before.duration_s
        if before.tagged_at == tagged_at or abs(tagged_at - end_at) <= _TAG_PRECISION_S:
            _set_start(session, clip, end_at, "previous_clip")
            return
    if clip.start_at != tagged_at:
        _set_start(session, clip, tagged_at, tag)


def _chapter_order(clip: Clip) -> tuple[tuple[int, int], str]:
    """By the number in a GoPro's file name, or else by arrival."""
    return gopro_place(clip.filename) or (0, 0), clip.id
