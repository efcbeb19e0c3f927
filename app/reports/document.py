"""A report as HTML, in the page's own words and styles."""

import json
import time
from base64 import b64encode
from datetime import UTC, datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from app.dashboard.files import STATIC
from app.reports.service import MOST_EXCERPTS, Report
from app.schemas import utc

_WORDS = json.loads((STATIC / "words.json").read_bytes())


def chance(probability: float) -> str:
    """Never 0% or 100%: the matcher cannot be that sure."""
    if probability > 0.99:
        return ">99%"
    return "<1%" if probability < 0.01 else f"{probability:.0%}"


def likelihood(probability: float) -> str:
    return next(str(text) for least, text in _WORDS["likelihoods"] if probability >= least)


def _moment(when: float | datetime) -> str:
    moment = when.astimezone(UTC) if isinstance(when, datetime) else utc(when)
    return f"{moment:%Y-%m-%d %H:%M:%S}.{moment.microsecond // 100_000} UTC"


def _data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def render_report(report: Report, exported_by: str) -> str:
    templates = Environment(
        loader=FileSystemLoader([Path(__file__).parent, STATIC]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(chance=chance, likelihood=likelihood, moment=_moment, data_url=_data_url)
    return templates.get_template("report.html").render(
        vars(report), words=_WORDS, exported_by=exported_by, now=time.time(), most_excerpts=MOST_EXCERPTS
    )
