"""Telling people from the things that a detector takes for them."""

from crossview.models import Network
from crossview.tracking.linking import Chain
from crossview.tracking.sightings import SURE


def is_person(chain: Chain, blazepose: Network) -> bool:
    scores = chain.gather("scores")
    return bool((scores >= SURE).sum() >= min(2, len(chain.footage.keys)))
