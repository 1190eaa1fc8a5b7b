"""The visit pages as an agronomist uses them."""

import re

from playwright.sync_api import expect

PATIENCE_MS = 180_000
expect.set_options(timeout=PATIENCE_MS)


class Visitor:
    """On leaving, it checks that no page had a script error, ran a dialog or called another host."""

    def __init__(self, browser, server, path, width=1400, **options):
        self.server, self.faults = server, []
        self.context = browser.new_context(viewport={"width": width, "height": 900}, **options)
        self.context.route(re.compile(f"^(?!{re.escape(server.url)}/)"), self._keep_in)
        self.page = self.context.new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("dialog", lambda dialog: (self.faults.append(dialog.message), dialog.dismiss()))
        self.page.goto(server.url + path)

    def _keep_in(self, route):
        self.faults.append(route.request.url)
        route.abort()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.context.close()
        assert self.faults == []
        assert not self.server.tracebacks, self.server.log.read_text()

    def go(self, title):
        self.page.get_by_role("link", name=title).first.click()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def enter(self, label, text):
        self.page.get_by_label(label).first.fill(text)
        self.page.keyboard.press("Enter")

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label).click()
        self.page.get_by_role("option", name=option).click()

    def start_visit(self, field, crop):
        self.page.get_by_label("Field").fill(field)
        self.page.get_by_label("Observer").fill("Ana")
        self.page.get_by_role("combobox", name="Crop").fill(crop)
        self.page.get_by_role("option", name=crop).first.click()
        self.button("Start").click()
        self.sees("Drop photos")

    def upload(self, files):
        self.page.locator(".zone input").set_input_files(files)

    def open_photo(self, name):
        self.page.locator(".card", has_text=name).click()
        expect(self.page.locator(".editor h2:visible")).to_have_text(name)

    def at(self, x, y):
        """The screen point of a spot given in fractions of the photo."""
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        photo = self.page.locator(".photo").bounding_box()
        return photo["x"] + x * photo["width"], photo["y"] + y * photo["height"]

    def drag(self, start, end):
        self.page.mouse.move(*self.at(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.at(*end), steps=2)
        self.page.mouse.up()

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.saved()

    def saved(self):
        expect(self.page.locator(".saved")).to_have_text("Saved")

    def download(self, control):
        with self.page.expect_download() as arriving:
            control.click()
        return arriving.value.path()
