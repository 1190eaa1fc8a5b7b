import pytest
from playwright.sync_api import expect

from app.visits.visitor import Visitor
from benchmarks.servers import serving, weedlens_app
from survey.painted import painted
from weedlens.survey.shelf import Shelf


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def server(home):
    Shelf(home / "visits").create(field="The owner's")
    with serving(weedlens_app("Streamlit", "--public"), {"WEEDLENS_HOME": str(home)}) as server:
        yield server


@pytest.fixture(scope="module")
def ana(browser, server):
    """A visitor with one photo of a crop that no model knows."""
    with Visitor(browser, server, "/visits") as ana:
        ana.start_visit("Ana's field", "teff")
        ana.upload({"name": "a.png", "mimeType": "image/png", "buffer": painted(2)})
        ana.sees("Ready: 1 photo")
        yield ana


def test_a_public_visitor_sees_only_their_own_visits_and_cannot_train_or_name_a_folder(browser, server, ana):
    assert not ana.page.get_by_text("name a folder").count() and not ana.page.get_by_text("Fine-tune").count()
    key = ana.page.url.partition("?visit=")[2]
    with Visitor(browser, server, f"/answers?visit={key}") as ben:
        ben.sees("Start a visit, or open one, first")
        ben.go("Visits")
        ben.sees("None yet")
        (ticket,) = [
            cookie["value"] for cookie in ben.context.cookies() if cookie["name"] == "weedlens_visitor"
        ]
        assert (
            ben.page.request.get(f"{server.url}/weedlens/visits/{ticket}/{key}/photos/1/picture").status
            == 409
        )


def test_a_phone_and_a_keyboard_mark_one_photo_without_overwriting_each_other(browser, server, home, ana):
    ana.go("Review")
    ana.open_photo("a.png")
    ana.enter("Name of the class", "dock")
    ana.sees("each missed dock")
    ana.keys("ArrowRight", "Space", "Escape")
    phone = {"width": 390, "has_touch": True, "is_mobile": True, "storage_state": ana.context.storage_state()}
    with Visitor(browser, server, ana.page.url.removeprefix(server.url), **phone) as ben:
        ben.page.get_by_label("Checking as").fill("Ben")
        ben.open_photo("a.png")
        ben.button("Add plant").tap()
        ben.page.touchscreen.tap(*ben.at(0.1, 0.5))
        ben.page.get_by_label("Note on this photo").fill("Ben's note")
        ben.saved()
        assert ben.page.evaluate("document.documentElement.scrollWidth") <= 390

    ana.page.get_by_label("Note on this photo").fill("Ana's note")
    expect(ana.page.get_by_role("alert")).to_contain_text("Ben just wrote a note")
    expect(ana.page.get_by_role("alert")).to_contain_text("You wrote: Ana's note")
    expect(ana.page.get_by_label("Note on this photo")).to_have_value("Ben's note")
    ana.button("Checked, go on").click()
    ana.sees("Checked 1")
    (folder,) = (home / "visits/visitors").iterdir()
    (review,) = Shelf(folder).open(Shelf(folder).keys()[0]).reviews()
    assert [(plant.label, plant.by) for plant in review.plants] == [("dock", "Ana"), ("dock", "Ben")]
    assert review.stop.counts == {"dock": 2}
