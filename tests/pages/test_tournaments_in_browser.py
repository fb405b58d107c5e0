import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, scrolls_sideways
from tests.support.tournaments import Organiser

pytestmark = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


def test_the_projector_plays_the_deciding_replays_before_the_result(site, desk, page):
    organiser = Organiser(site, desk)
    organiser.add_bots(4)
    cup = organiser.start(format="knockout", table_size=2, games=3, manual=True)
    page.goto(f"{site.url}/tournaments/{cup['id']}/projector")
    expect(page.get_by_text("Waiting for the organiser")).to_be_visible()
    organiser.call("POST", cup, "/advance")
    organiser.play_out()
    tables = organiser.get(cup)["rounds"][0]["tables"]
    for number, table in enumerate(tables, 1):
        expect(page.locator("#now-showing")).to_contain_text(f"Table {number}")
        assert sorted(page.locator(".seat h2").all_inner_texts()) == sorted(table["bots"])
        expect(page.locator("rymd-viewer")).not_to_have_attribute("data-step", "0")
        expect(page.locator("#result")).to_be_hidden()
        page.keyboard.press("End")
    expect(page.locator("#result")).to_be_visible()
    expect(page.locator("#result .through .bot")).to_have_text([t["through"][0] for t in tables])

    organiser.call("POST", cup, "/advance")
    organiser.play_out()
    page.get_by_role("link", name="Next: Final").click()
    expect(page.locator(".champion")).to_be_hidden()
    page.get_by_role("button", name="Play the deciding match").click()
    page.get_by_role("button", name="Skip").click()
    expect(page.locator(".champion")).to_be_visible()
    expect(page.locator(".champion .bot")).to_have_text(organiser.get(cup)["standings"][0]["bot"])


def test_an_owner_enters_and_the_page_follows_play_with_no_reload(site, desk, page):
    organiser = Organiser(site, desk)
    token = site.account("ada")
    desk.add_bot("W" * 32, "ada")
    (other,) = organiser.add_bots(1)
    cup = organiser.create(name="W" * 100, entrants="open", games=1)
    organiser.call("POST", cup, "/entries", {"bot": other})
    page.set_viewport_size(PHONE)
    page.goto(f"{site.url}/tournaments/{cup['id']}")
    page.evaluate("() => { window.sameDocument = true }")
    page.get_by_label("Bot name").fill("W" * 32)
    page.get_by_label("Your token").fill(token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("list", name="Entrants").get_by_role("link")).to_have_count(2)
    organiser.tick()
    organiser.play_out()
    expect(page.locator(".champion .bot")).to_have_text(organiser.get(cup)["standings"][0]["bot"])
    expect(page.locator("#entry")).to_be_hidden()
    assert page.evaluate("() => window.sameDocument")
    for path in (
        f"/tournaments/{cup['id']}",
        f"/tournaments/{cup['id']}/projector",
        "/tournaments",
    ):
        page.goto(site.url + path)
        assert not scrolls_sideways(page), path
