import pytest
from playwright.sync_api import expect

from app.visits.visitor import Visitor
from benchmarks.servers import serving, weedlens_app
from survey.painted import edit, painted, scanned_visit
from weedlens.survey.intake import add_photos


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def server(home):
    with serving(weedlens_app("Streamlit"), {"WEEDLENS_HOME": str(home)}) as server:
        yield server


def test_a_photo_that_the_model_has_not_seen_is_not_checked_as_clean(browser, server, home):
    visit = scanned_visit(home / "visits", {"seen.png": painted(1)})
    list(add_photos(visit, [("unseen.png", lambda: painted(3, seed=1))]))  # The server lacks that model.
    with Visitor(browser, server, f"/review?visit={visit.path.stem}") as ana:
        ana.open_photo("unseen.png")
        expect(ana.page.locator(".finish .primary")).to_have_text("Go onEnter")
        ana.page.keyboard.press("Enter")
        expect(ana.page.locator(".editor h2:visible", has_text="unseen.png")).to_have_count(0)
    assert visit.review(2).weeds is None


def test_a_frame_of_another_area_is_not_used_on_all_photos(browser, server, home):
    visit = scanned_visit(home / "visits", {"a.png": painted(1), "b.png": painted(2, seed=1)})
    edit(visit, 1, "frame", corners=[(0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9)])
    edit(visit, 1, "scale", scale={"kind": "frame", "value": 0.5})
    with Visitor(browser, server, f"/review?visit={visit.path.stem}") as ana:
        ana.open_photo("a.png")
        ana.page.keyboard.press("f")
        ana.button("Use on all photos").click()
        ana.sees("This frame is 0.5 m², but the visit's is 0.25 m²")
    assert visit.review(2).frame is None


def test_a_damaged_visit_can_be_deleted(browser, server, home):
    (home / "visits").mkdir(exist_ok=True)
    (damaged := home / "visits" / "damaged.weedlens").write_text("not a visit")
    with Visitor(browser, server, "/visits") as ana:
        ana.page.get_by_role("button", name="Delete").first.click()
        ana.button("Delete for good").click()
        expect(ana.page.get_by_text("damaged")).to_have_count(0)
    assert not damaged.exists()
