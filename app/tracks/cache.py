"""Features made ready for matching and for reading, kept in bounded memory.

The database names the tracks and the cache only supplies their features, so it cannot bring back a
deleted track.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import sqlalchemy as sa
from cachetools import LRUCache
from sqlalchemy.orm import Session

from app.tables import Scene, SignatureRow, TrackRow
from app.tracks.index import Sighting, find_tracks
from crossview.matching import Gallery, Placed, Signature
from crossview.track import Track

_OVERHEAD_BYTES = 1500  # of the objects round an entry's arrays


class Candidates(NamedTuple):
    """A gallery, and which track each of its places is."""

    sightings: Sequence[Sighting]
    gallery: Gallery


def _size(entry: Track | Signature | Candidates) -> int:
    if isinstance(entry, Track):
        return _OVERHEAD_BYTES + sum(getattr(field, "nbytes", 0) for field in vars(entry).values())
    if isinstance(entry, Signature):
        return entry.nbytes + _OVERHEAD_BYTES
    signatures = sum(_size(track.signature) for track in entry.gallery.tracks)
    return _OVERHEAD_BYTES + signatures + entry.gallery.nbytes


def _batches(ids: Sequence[str]) -> Iterator[Sequence[str]]:
    return (ids[at : at + 500] for at in range(0, len(ids), 500))


def _read_signatures(session: Session, track_ids: Sequence[str]) -> Iterator[tuple[str, Signature]]:
    missing = set(track_ids)
    stored = sa.select(SignatureRow.track_id, SignatureRow.arrays).where(SignatureRow.track_id.in_(track_ids))
    for track_id, arrays in session.execute(stored):
        missing.remove(track_id)
        yield track_id, Signature.from_bytes(arrays)
    if missing:
        tracks = sa.select(TrackRow.id, TrackRow.features).where(TrackRow.id.in_(missing))
        for track_id, features in session.execute(tracks):
            yield track_id, Signature.of(Track.from_bytes(features))


class FeatureCache:
    def __init__(self, size_bytes: int) -> None:
        self._lock = threading.Lock()
        self._signatures: LRUCache[str, Signature] = LRUCache(3 * size_bytes // 8, _size)
        self._tracks: LRUCache[str, Track] = LRUCache(size_bytes // 8, _size)
        self._scenes: LRUCache[tuple[str, int, str], Candidates] = LRUCache(size_bytes // 2, _size)

    @property
    def size_bytes(self) -> int:
        return int(self._signatures.currsize + self._tracks.currsize + self._scenes.currsize)

    def track(self, session: Session, track_id: str) -> Track:
        """A track that was found in this same transaction. A player asks for a long one in many slices."""
        with self._lock:
            if kept := self._tracks.get(track_id):
                return kept
        track = Track.from_bytes(session.scalars(sa.select(TrackRow.features).filter_by(id=track_id)).one())
        with self._lock, suppress(ValueError):  # larger than the whole cache
            self._tracks[track_id] = track
        return track

    def placed(self, session: Session, sightings: Sequence[Sighting]) -> list[Placed]:
        """The features of tracks that were found in this same transaction."""
        with self._lock:
            found = {each.track_id: self._signatures.get(each.track_id) for each in sightings}
        signatures = {track_id: each for track_id, each in found.items() if each is not None}
        for batch in _batches([track_id for track_id in found if track_id not in signatures]):
            for track_id, signature in _read_signatures(session, batch):
                signatures[track_id] = signature
                with self._lock, suppress(ValueError):
                    self._signatures[track_id] = signature
        return [Placed(signatures[each.track_id], each.camera, each.placed_at) for each in sightings]

    def candidates(self, session: Session, sightings: Sequence[Sighting]) -> Candidates:
        return Candidates(sightings, Gallery(self.placed(session, sightings)))

    def whole_scene(self, session: Session, scene: Scene, version: str) -> Candidates:
        """Every track of a scene. The layout is kept until the scene changes."""
        key = (scene.id, scene.revision, version)
        with self._lock:
            if kept := self._scenes.get(key):
                return kept
        candidates = self.candidates(session, find_tracks(session, scene.id, version))
        with self._lock, suppress(ValueError):
            self._scenes[key] = candidates
        return candidates

    def forget_deleted(self, session: Session) -> None:
        """Drop whatever the database no longer has, whichever process deleted it."""
        with self._lock:
            track_ids, scene_keys = [*self._signatures, *self._tracks], list(self._scenes)
        gone = set(track_ids)
        for batch in _batches(track_ids):
            gone.difference_update(session.scalars(sa.select(TrackRow.id).where(TrackRow.id.in_(batch))))
        scenes = {key: session.get(Scene, key[0]) for key in scene_keys}
        with self._lock:
            for track_id in gone:
                self._signatures.pop(track_id, None)
                self._tracks.pop(track_id, None)
            for key, scene in scenes.items():
                if scene is None or scene.revision != key[1]:
                    self._scenes.pop(key, None)
