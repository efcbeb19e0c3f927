"""The page on planted scenes, whose answers are known."""

import re

from playwright.sync_api import expect

from lab.servers import wait_until
from tests.actors import Actor
from tests.dashboard.waiting import PATIENCE_S, expect_videos_at
from tests.filmed import film
from tests.running import NOON
from tests.videos import nobody, walker

TEAM = [Actor(2), Actor(5)]
HOSTILE = "<img src=x onerror=alert(1)>" + "W" * 70


def film_team(live, scene, camera, start_s=0):
    tracks = [each.track(start_s, start_s + 4, clip_start_s=start_s, view=ord(camera[0])) for each in TEAM]
    return film(live, scene, camera, tracks, start_s, filename=HOSTILE)


def people(live, scene):
    return live.finished(f"/scenes/{scene}/people")["items"]


def test_signing_in_and_out(page, live, errors):
    page.goto(f"{live.server.url}/#key=wrong")
    expect(page.get_by_role("alert")).to_have_text("That key is wrong, revoked or expired.")
    assert "401" in errors.pop()

    page.get_by_label("API key").fill(f" {live.server.key} ")
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("heading", name="Scenes", exact=True)).to_be_visible()
    (cookie,) = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Strict")
    assert live.server.key not in str([page.url, page.context.storage_state()])

    page.reload()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("API key")).to_be_visible()
    assert page.context.cookies() == []


def test_cameras_keep_in_step_as_a_clock_is_nudged(page, live, visit, scene):
    film_team(live, scene, "a")
    film_team(live, scene, "b", start_s=1)
    assert len(people(live, scene)) == 2
    visit(scene=scene)
    expect_videos_at(page, 1, 0)  # it opens where both cameras have a picture
    assert "key" not in page.url
    expect(page.locator(".in-view button")).to_have_text(["Person 1a, b", "Person 2a, b"])
    colours = page.locator(".track").evaluate_all("bars => bars.map(bar => bar.style.background)")
    assert colours[:2] == colours[2:] and colours[0] != colours[1]

    page.keyboard.press("ArrowRight")
    expect_videos_at(page, 2, 1)
    for _ in range(4):
        page.get_by_label("Move b later").click()
    expect_videos_at(page, 2, 0.8)
    assert live.get(f"/scenes/{scene}")["cameras"][1]["offset_s"] == 0.2

    page.get_by_role("button", name="Play").click()
    expect(page.locator(".camera").first).to_contain_text("No footage at this time")
    expect(page.locator(".readout")).to_have_text("12:00:05.2")
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_a_long_scene_is_loaded_only_near_the_playhead(page, live, visit, scene):
    clips = [film_team(live, scene, "a", start_s=600 * index) for index in range(12)]
    asked = []
    page.on("request", lambda request: asked.extend(re.findall(r"/(?:clips|tracks)/(\w+)", request.url)))
    visit(scene=scene, t=NOON.timestamp() + 3002)
    expect_videos_at(page, 2)
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".readout")).to_contain_text("13:00:0")  # past the ten minutes that nobody filmed
    page.get_by_role("button", name="Pause").click()
    near = {each for clip in clips[5:8] for each in (clip["id"], *clip["track_ids"])}
    assert set(clips[5]["track_ids"]) <= set(asked) <= near


def test_the_review_queue_by_keyboard(page, live, visit, scene):
    film(live, scene, "a", [Actor(1).track(view=1)])
    film(live, scene, "b", [Actor(1).track(), Actor(1).track()])
    assert len(people(live, scene)) == 3
    visit("read", "review", scene=scene, view="review")
    expect(page.locator(".headline")).to_contain_text("Could be the same person, or not")
    expect_videos_at(page, 0, 0)

    pose, picture = page.locator("canvas.pose"), "canvas => canvas.toDataURL()"
    before = pose.evaluate(picture)
    pose.press("ArrowRight")
    wait_until(lambda: pose.evaluate(picture) != before, PATIENCE_S)
    expect(page.locator(".readout")).to_contain_text("0:00.0 /")  # the key turned the pose, and did not seek

    page.keyboard.press("c")
    expect(page.get_by_text("by read-review on")).to_be_visible()
    assert len(people(live, scene)) == 2
    page.reload()
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    page.get_by_role("button", name="Withdraw").click()
    expect(page.get_by_text("None yet.")).to_be_visible()
    assert len(people(live, scene)) == 3


def test_a_probe_video_plays_beside_the_same_instant_of_its_candidate(page, live, visit, scene):
    live.finished(f"/clips/{live.upload(walker(0, 'b'), scene, 'b', framing='person')['id']}")
    visit(scene=scene)
    page.get_by_label("It is cropped to one person").check()
    file = {"name": f"{HOSTILE}.mp4", "mimeType": "video/mp4", "buffer": walker(0, "a")}
    page.get_by_label("Drop a probe video").set_input_files(file)
    expect(page.locator(".stage figcaption").first).to_contain_text(HOSTILE)
    page.get_by_label("Time", exact=True).fill("1")
    (probe,) = next(live.items("/identifications", scene=scene))["probes"]
    (match,) = probe["matches"]
    shown_s = max(probe["start_s"], match["start_s"] - match["shift_s"]) + 1
    expect_videos_at(page, shown_s, shown_s + match["shift_s"])


def test_an_upload_outlasts_a_dropped_connection_and_explains_a_bad_file(page, live, visit, scene, errors):
    visit()
    page.get_by_role("button", name="Add footage").click()
    page.get_by_label("Scene").fill(scene)
    padding = (9 * 2**20).to_bytes(4) + b"free" + bytes(9 * 2**20 - 8)  # so that it takes two chunks
    files = {"empty.mp4": b"", "good.mp4": nobody() + padding, "notes.mp4": b"not a video"}
    page.get_by_label("Drop videos here").set_input_files(
        [{"name": name, "mimeType": "video/mp4", "buffer": content} for name, content in files.items()]
    )
    page.route("**/uploads/*", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.locator(".progress")).to_contain_text(["is empty", "Uploaded", "The file cannot be used"])
    assert ["ERR_FAILED" in errors.pop(0), "422" in errors.pop(0)] == [True, True]

    page.get_by_label("Close").click()
    page.get_by_role("link", name="Clips").click()
    expect(page.locator("tbody tr")).to_contain_text([re.compile("good.mp4.*Ready0 tracks")])
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Erase").click()
    expect(page.locator("tbody tr")).to_have_count(0)
    assert not list(live.items("/clips", scene=scene))


def test_what_is_missing_or_not_allowed_is_explained(page, live, visit, scene, errors):
    live.http.put(f"/scenes/{scene}", json={}).raise_for_status()
    visit("read", scene=scene)
    expect(page.get_by_text("This scene has no footage")).to_be_visible()
    film_team(live, scene, "a")
    page.get_by_role("button", name="Person 1").click()  # it came without a reload
    expect(page.get_by_role("heading", name="Person 1")).to_be_visible()
    expect(page.get_by_role("link", name="Show in the scene")).to_be_visible()
    expect(page.get_by_role("button", name="Rank the candidates")).to_have_count(0)

    page.goto(f"{live.server.url}/#identification=unknown")
    expect(page.get_by_role("alert")).to_contain_text("There is no such identification.")
    assert "404" in errors.pop()

    page.route("**/scenes?*", lambda route: route.abort(), times=1)
    page.get_by_role("link", name="crossview").click()
    expect(page.get_by_role("alert")).to_contain_text("The service cannot be reached.")
    assert "ERR_FAILED" in errors.pop()
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("link", name=scene)).to_be_visible()

    visit("upload")
    expect(page.get_by_text("The page needs a key with the scope read.")).to_be_visible()


def test_long_hostile_names_stay_text_and_fit_a_phone(page, live, visit):
    clips = [film_team(live, HOSTILE, f"{letter}{HOSTILE}") for letter in "ab"]
    person = people(live, HOSTILE)[0]
    answer = live.identify(track_id=clips[0]["track_ids"][0], purpose=HOSTILE)
    page.set_viewport_size({"width": 360, "height": 720})
    routes = [{"scene": HOSTILE, "view": view} for view in ("watch", "people", "identifications", "clips")]
    for route in [*routes, {"identification": answer["id"]}, {"person": person["id"]}, {}]:
        page.goto("about:blank")
        visit(**route)
        expect(page.locator("main")).to_contain_text(HOSTILE)
        expect(page.locator(".spinner")).to_have_count(0)
        assert page.locator("main img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360, route


def test_the_api_docs_fetch_nothing_from_elsewhere(page, live):
    asked, own = [], live.server.url

    def only_our_own(route):
        asked.append(route.request.url)
        route.continue_() if route.request.url.startswith(own) else route.abort()

    page.route("**", only_our_own)
    page.goto(f"{own}/docs")
    expect(page.get_by_text("/identify", exact=True)).to_be_visible()
    assert [address for address in asked if not address.startswith(own)] == []
