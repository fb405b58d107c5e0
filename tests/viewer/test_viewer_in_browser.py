"""The offline file, opened from disk in Chromium. The site shows the same viewer."""

import json
import re

import pytest
from playwright.sync_api import expect

from rymd.game.replay import positions
from rymd.game.views import view_of
from rymd.viewer.faces import space_looks
from rymd.viewer.offline import offline_page
from tests.support.browser import PHONE, scrolls_sideways
from tests.support.viewer_replays import FOUR, custom_cards, played

REPLAY = played(faults=[(3, 3)])


@pytest.fixture
def watch(page, tmp_path):
    def open_viewer(replay=REPLAY, place=""):
        file = tmp_path / "replay.html"
        file.write_text(offline_page(replay), "utf-8")
        page.goto(file.as_uri() + place)
        return page.locator("rymd-viewer")

    return open_viewer


def numbers(locator):
    return [int(text.replace("−", "-")) for text in locator.all_inner_texts()]


def labels(locator):
    return [card.get_attribute("aria-label").split(",")[0] for card in locator.all()]


@pytest.mark.parametrize(
    "replay", [REPLAY, played(FOUR[:2]), played(FOUR[:3], cards=custom_cards())], ids=[4, 2, 3]
)
def test_stepping_ends_at_the_recorded_scores_and_ships(page, watch, replay):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    viewer = watch(replay)
    for _ in range(27):
        page.keyboard.press("ArrowRight")
    expect(viewer).to_have_attribute("data-beat", "result")
    assert numbers(page.locator(".score b")) == [seat["score"] for seat in replay["result"]]
    for line in replay["result"][0]["breakdown"]:
        shown = numbers(page.locator(f'[data-line="{line}"] td'))
        assert shown == [seat["breakdown"][line] for seat in replay["result"]]
    *_, game = positions(replay)
    for panel, ship in zip(page.locator(".seat").all(), game.ships, strict=True):
        assert panel.locator(".ship .card").count() == len(ship.cards) + len(ship.damage)
        assert panel.locator(".flame").count() == ship.fuel
    assert [url for url in requests if not url.startswith(("file:", "data:"))] == []


def test_play_runs_to_the_end_and_pause_stops_it(page, watch):
    viewer = watch(place="#step=18")
    page.get_by_role("button", name="Play").click()
    page.get_by_role("button", name="Pause").click()
    expect(viewer).not_to_have_class(re.compile("playing"))
    page.get_by_label("Speed").select_option("4")
    page.get_by_role("button", name="Play").click()
    expect(page.get_by_role("list", name="Places")).to_be_visible()
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_one_seat_s_view_shows_its_hand_and_no_other_secret(page, watch):
    watch(place="#step=0&seat=0")
    scanned = set()
    for game in positions(REPLAY):
        if game.phase == "danger":
            continue
        page.evaluate("(step) => { location.hash = `step=${step}&seat=0` }", game.step)
        expect(page.locator("rymd-viewer")).to_have_attribute("data-step", str(game.step))
        view, looks = view_of(game, 0), space_looks(game.cards)
        hands = [labels(hand.locator(".card")) for hand in page.locator(".hand").all()]
        assert hands.pop(0) == [looks[card].full_name for card in view["hand"]]
        assert hands == [["A hidden card"] * len(view["hand"])] * 3
        assert page.locator(".chosen").count() == 1
        assert page.locator(".danger-spot .face-down").count() == (view["danger"] is None)
        assert page.locator(".fault:visible, .fault-tick:visible").count() == 0
        scanned.add(view["danger"] is not None)
    assert scanned == {True, False}


def test_a_fault_is_marked_on_its_seat_and_on_the_timeline(page, watch):
    watch(place="#step=3")
    expect(page.locator(".seat-3 .fault")).to_have_text("Fault: no reply in time")
    assert page.locator(".fault:visible").count() == 1
    assert page.locator(".fault-tick:visible").count() == 1


def test_scrubbing_leaves_an_address_that_opens_the_same_frame(page, watch):
    viewer = watch()
    page.get_by_role("slider").fill("16")
    page.get_by_label("What to show").select_option("2")
    expect(page).to_have_url(re.compile("#step=13&beat=bids&seat=2$"))
    page.reload()
    expect(viewer).to_have_attribute("data-beat", "bids")
    expect(page.locator(".seat-2 .call")).to_have_text("Bid 2 Crew")
    expect(page.locator(".bidders")).to_have_text(["0", "2", "3", "1"])


def test_an_address_that_makes_no_sense_opens_the_start(page, watch):
    expect(watch(place="#step=99&beat=x&seat=7")).to_have_attribute("data-step", "0")
    assert page.locator(".card-back").count() == 0


def test_keys(page, watch):
    viewer = watch()
    for key, step in [("End", "21"), ("ArrowLeft", "20"), ("Home", "0"), ("ArrowLeft", "0")]:
        page.keyboard.press(key)
        expect(viewer).to_have_attribute("data-step", step)
    page.keyboard.press("+")
    expect(page.get_by_label("Speed")).to_have_value("2")
    page.keyboard.press("v")
    expect(page.locator(".watched h2")).to_have_text("north")
    page.keyboard.press("Space")
    expect(viewer).not_to_have_attribute("data-step", "0")


@pytest.mark.parametrize(("motion", "moves"), [("no-preference", True), ("reduce", False)])
def test_cards_fly_unless_motion_is_reduced(page, watch, motion, moves):
    page.emulate_media(reduced_motion=motion)
    watch()
    # In one task, so that a slow machine cannot finish the animations before they are counted.
    running = page.evaluate(
        """() => {
            document.querySelector('[data-action="forward"]').click();
            return document.getAnimations().length;
        }"""
    )
    assert (running > 0) == moves


def test_the_download_is_the_replay(page, watch):
    watch()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the replay").click()
    assert json.loads(download.value.path().read_bytes()) == REPLAY


def test_names_stay_text_and_long_ones_fit_a_phone(page, watch):
    names = ["</script><img src=x onerror=alert(1)>", "W" * 60]
    page.set_viewport_size(PHONE)
    watch(played(names), "#step=21")
    expect(page.locator(".seat h2")).to_have_text(names)
    assert page.locator("img").count() == 0
    assert not scrolls_sideways(page)
