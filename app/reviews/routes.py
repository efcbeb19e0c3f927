from typing import Annotated

from fastapi import APIRouter, Depends, Query

from app.keys.access import Reviewer, check_scene, needs
from app.keys.tables import Key
from app.paging import Page, Paging
from app.problems import Problem
from app.reviews import service as reviews
from app.reviews.schemas import DoubtOut, ReviewIn, ReviewOut
from app.reviews.tables import Doubt, Review
from app.scenes.service import get_scene
from app.service import ServiceDep

router = APIRouter(tags=["reviews"])
Onlooker = Annotated[Key, Depends(needs("read", "review"))]


@router.post("/reviews", status_code=201)
def add_review(review: ReviewIn, key: Reviewer, service: ServiceDep) -> ReviewOut:
    """Say whether two tracks are one person. This replaces an earlier verdict on the same pair."""
    with service.db.write() as session:
        return reviews.add_review(session, key, review)


@router.delete("/reviews/{review_id}", status_code=204)
def withdraw_review(review_id: str, key: Reviewer, service: ServiceDep) -> None:
    """Take a verdict back. The audit log keeps that it was given."""
    with service.db.write() as session:
        if (review := session.get(Review, review_id)) is None:
            raise Problem(404, "There is no such review.")
        check_scene(key, review.scene.name)
        reviews.withdraw_review(session, key, review)


@router.get("/scenes/{scene}/reviews")
def list_reviews(
    scene: str,
    key: Onlooker,
    service: ServiceDep,
    paging: Paging,
    track_id: Annotated[str | None, Query(description="Only those about this track.")] = None,
) -> Page[ReviewOut]:
    with service.db.read() as session:
        query = reviews.reviews_of(track_id) if track_id else reviews.reviews_of()
        query = query.where(Review.scene_id == get_scene(session, key, scene).id)
        rows, next_page = paging.fetch(session, query, Review.id)
        return Page(items=[reviews.describe_review(row) for row in rows], next=next_page)


@router.get("/scenes/{scene}/review-queue")
def list_review_queue(scene: str, key: Onlooker, service: ServiceDep, paging: Paging) -> Page[DoubtOut]:
    """The uncertain matches of the scene's people and probe videos. A verdict may settle or raise others."""
    with service.db.read() as session:
        query = reviews.open_doubts(get_scene(session, key, scene).id)
        rows, next_page = paging.fetch(session, query, Doubt.id)
        return Page(items=reviews.describe_doubts(session, rows), next=next_page)
