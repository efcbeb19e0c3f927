"""From an empty browser to a reviewed match, on the rendered sample scene and with the real models."""

import csv
import re

import pytest
from playwright.sync_api import expect

from lab.servers import wait_until
from tests.dashboard.waiting import PATIENCE_S, expect_videos_at
from tests.running import SAMPLES

SCENE = "<img src=x onerror=alert(1)> & #1?%"
CAMERAS = {"a": "north/<b>é</b>", "b": 'south"><script>alert(1)</script>'}
AT_S = 3


def labelled_boxes():
    """Each person's box in each camera, at the labelled moment nearest to `AT_S`, and that moment."""
    with (SAMPLES / "scene" / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    time_s = min((row["time_s"] for row in rows), key=lambda each: abs(float(each) - AT_S))
    boxes = {
        (row["camera"], row["person"]): [float(row[name]) for name in ("left", "top", "width", "height")]
        for row in rows
        if row["time_s"] == time_s
    }
    return boxes, float(time_s)


def centre(box):
    return box[0] + box[2] / 2, box[1] + box[3] / 2


def upload(page):
    page.get_by_role("button", name="Add footage").click()
    page.get_by_label("Scene").fill(SCENE)
    page.get_by_label("Drop videos here").set_input_files(sorted((SAMPLES / "scene").glob("[ab].mp4")))
    for stem, camera in CAMERAS.items():
        page.get_by_label(f"Camera of {stem}.mp4").fill(camera)
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(SCENE)
    expect(page.locator(".camera strong")).to_have_text(list(CAMERAS.values()))
    expect(page.locator(".heading p")).to_have_text(re.compile("2 cameras · 2 clips$"))


def spoil_and_find_the_clock(page):
    north, south = (page.get_by_label(f"Offset of {camera} in seconds") for camera in CAMERAS.values())
    with page.expect_response(lambda reply: reply.request.method == "PUT"):
        south.fill("1.2")
        south.press("Enter")
    page.get_by_role("button", name="Find offsets").click()
    expect(page.get_by_text("Every camera is in step.")).to_be_visible()
    assert float(south.input_value()) == pytest.approx(float(north.input_value()), abs=0.1)


def test_upload_sync_identify_and_review(page, live, tmp_path):
    page.goto(live.server.url)
    page.get_by_label("API key").fill(live.server.key)
    page.keyboard.press("Enter")
    upload(page)
    spoil_and_find_the_clock(page)

    # Click the person who stands most clear of the others in the north camera.
    boxes, time_s = labelled_boxes()
    north = {person: centre(box) for (camera, person), box in boxes.items() if camera == "a"}
    person = max(
        (each for each in north if ("b", each) in boxes),
        key=lambda each: min(abs(north[each][0] - north[other][0]) for other in north if other != each),
    )
    page.get_by_label("Time", exact=True).fill(str(time_s))
    canvas = page.locator(".camera canvas").first
    scale = canvas.bounding_box()["width"] / live.get("/clips", scene=SCENE)["items"][0]["width"]
    point = {"x": scale * north[person][0], "y": scale * north[person][1]}
    expect_videos_at(page, time_s, time_s, within_s=0.15)
    wait_until(lambda: canvas.hover(position=point) or page.locator(".pointing").count(), PATIENCE_S)
    canvas.click(position=point)

    expect(page.get_by_role("heading", level=1)).to_have_text(f"Who is this in camera {CAMERAS['a']}?")
    expect(page.locator(".headline")).to_contain_text("the same person")
    expect(page.locator(".cues li")).to_contain_text(["Motion", "Pose", "Appearance"])
    (answer,) = live.items("/identifications", scene=SCENE)
    assert page.url == f"{live.server.url}/#identification={answer['id']}"
    best = next(each for each in answer["probes"][0]["matches"] if each["start_s"] < time_s < each["end_s"])
    found = live.get(f"/tracks/{best['track_id']}", from_s=time_s)["boxes"][0]
    assert centre(found) == pytest.approx(centre(boxes["b", person]), abs=found[2] / 2)

    page.get_by_role("button", name="Confirm").click()
    reviewer = live.get("/session")["name"]
    expect(page.locator(".verdict")).to_contain_text(f"Confirmed by {reviewer}")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download report").click()
    download.value.save_as(report := tmp_path / download.value.suggested_filename)

    page.locator("a.person").first.click()
    expect(page.get_by_text("Fused 3D pose")).to_be_visible()
    page.get_by_label("Time", exact=True).fill("2")
    expect(page.get_by_text("From 2 cameras")).to_be_visible()

    page.context.set_offline(True)
    page.goto(report.as_uri())
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Identification in {SCENE}")
    expect(page.locator("article").first).to_contain_text(f"Confirmed by {reviewer}")
    expect(page.locator("article").first).to_contain_text(CAMERAS["b"])
    assert page.locator("video").first.evaluate("video => video.play().then(() => video.duration)") > 2
