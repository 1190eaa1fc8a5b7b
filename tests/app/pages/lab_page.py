"""The lab as a visitor uses it."""

import io
import re

import numpy as np
from PIL import Image
from playwright.sync_api import expect

PATIENCE_MS = 180_000
PASSWORD = "open sesame"


class LabPage:
    """On leaving, it checks that the page had no script error and asked no other host for anything."""

    def __init__(self, browser, server, width=1300, **options):
        self.server, self.faults, self._logged = server, [], server.tracebacks
        self.context = browser.new_context(viewport={"width": width, "height": 850}, **options)
        self.context.route(re.compile(f"^(?!{re.escape(server.url)}/)"), self._keep_in)
        self.page = self.context.new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.goto(server.url)
        self.page.get_by_label("Password").fill(PASSWORD)
        self.page.keyboard.press("Enter")
        self.page.locator(".welcome .example").first.wait_for()

    def _keep_in(self, route):
        self.faults.append(route.request.url)
        route.abort()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.context.close()
        assert self.faults == []
        assert self.server.tracebacks == self._logged, self.server.log.read_text()

    def settle(self):
        expect(self.page.locator(".lab")).to_have_attribute("aria-busy", "false", timeout=PATIENCE_MS)

    def press(self, *names):
        for name in names:
            self.page.locator(".lab").get_by_role("button", name=re.compile(f"^.? ?{name}$", re.I)).click()
        self.settle()

    def send(self, kind, file):
        self.page.locator(f"input[name={kind}]").set_input_files(file)
        self.settle()

    def control(self, label):
        return self.page.locator(".lab").get_by_label(label, exact=True)

    def slide(self, label, value):
        self.control(label).fill(str(value))
        self.settle()

    def choose(self, label, value):
        self.control(label).select_option(value)
        self.settle()

    def text(self, selector):
        return self.page.locator(f".lab {selector}").inner_text()

    def boxes(self):
        """What each panel has been given to draw."""
        return self.page.locator(".panel").evaluate_all("panels => panels.map(panel => panel.stage.boxes)")

    def tally(self, panel=0):
        entries = self.page.locator(".panel").nth(panel).locator(".entry").all_inner_texts()
        return {title: int(count) for count, title in (entry.split(" ", 1) for entry in entries)}

    def on_stage(self, script, argument=None, panel=0):
        stage = self.page.locator(".panel").nth(panel)
        return stage.evaluate(f"({{ stage }}, given) => {script}", argument)

    def click_at(self, point_px):
        x, y = self.on_stage("stage.toScreen(given)", list(map(float, point_px)))
        self.page.locator(".marks").first.click(position={"x": x, "y": y})
        self.settle()

    def pinch(self, from_px, to_px):
        """Two fingers on the first panel, that far apart."""
        (surface := self.page.locator(".marks").first).scroll_into_view_if_needed()
        box, touches = surface.bounding_box(), self.context.new_cdp_session(self.page)
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for step, apart in enumerate(np.linspace(from_px, to_px, 5)):
            fingers = [{"x": x + side * apart / 2, "y": y} for side in (-1, 1)]
            kind = "touchMove" if step else "touchStart"
            touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        touches.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def pixels(self):
        """The first panel as it is on screen."""
        self.page.mouse.move(0, 0)
        return np.asarray(
            Image.open(io.BytesIO(self.page.locator(".stage").first.screenshot())).convert("RGB")
        )
