"""One tab of a real browser, with the same few moves in Chromium and in Firefox."""

import asyncio
import itertools
import json
import re
import subprocess
import time
from contextlib import contextmanager, suppress

import aiohttp
import pytest
from playwright.sync_api import sync_playwright

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
_WEBDRIVER_KEYS = {
    "Tab": "\ue004",
    "Enter": "\ue007",
    "Escape": "\ue00c",
    "End": "\ue010",
    "ArrowLeft": "\ue012",
    "ArrowUp": "\ue013",
    "ArrowRight": "\ue014",
    "ArrowDown": "\ue015",
}
_TEXT = "node => node.textContent.trim().replace(/\\s+/g, ' ')"
_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
_IS_IN_VIEW = """node => {
  const box = node.getBoundingClientRect(), html = document.documentElement;
  const fits = box.top >= 0 && box.left >= 0 && box.bottom <= innerHeight
    && box.right <= html.clientWidth;
  const [line] = node.getClientRects();
  return fits && !!line && [line.left + 2, line.right - 2].every(
    x => node.contains(document.elementFromPoint(x, line.top + line.height / 2)));
}"""


class Tab:
    """`problems` gathers console messages, errors and requests for anything but the page."""

    def __init__(self):
        self.problems = []

    def note_request(self, url):
        if not re.match(r"data:|about:blank|file:.*/report\.html", url):
            self.problems.append(url)

    def each(self, selector, function):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map({function})"
        )

    def texts(self, selector):
        """Of those that are displayed."""
        found = self.each(selector, f"node => node.checkVisibility() ? ({_TEXT})(node) : null")
        return [text for text in found if text is not None]

    def text(self, selector):
        (only,) = self.texts(selector)
        return only

    def count(self, selector):
        return len(self.each(selector, "node => 0"))

    def in_view(self, selector):
        """Whether there are some, and all are wholly on the screen with nothing over them."""
        found = self.each(selector, _IS_IN_VIEW)
        return bool(found) and all(found)

    def click(self, selector, place=0):
        node = f"[...document.querySelectorAll({json.dumps(selector)})].at({place})"
        if not self.evaluate(f"({_IS_IN_VIEW})({node})"):
            self.evaluate(f"{node}.scrollIntoView({{block: 'end'}})")
            self.settle()
        box = self.evaluate(f"{node}.getClientRects()[0].toJSON()")
        self.click_at(int(box["x"] + box["width"] / 2), int(box["y"] + box["height"] / 2))
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.press_key(key)
        self.settle()

    def choose(self, selector, value):
        change = "node.dispatchEvent(new Event('change'))"
        self.each(selector, f"node => {{ node.value = {json.dumps(value)}; return {change} }}")

    def unfold(self):
        self.each("details", "node => node.open = true")

    def settle(self):
        self.evaluate(f"{_FRAMES}.then(() => 0)")

    def back(self):
        address = self.evaluate("location.href")
        self.go_back()
        for _ in range(200):
            with suppress(RuntimeError):  # the document that was asked has just gone
                now, state = self.evaluate("[location.href, document.readyState]")
                if now != address and state == "complete":
                    return self.settle()
            time.sleep(0.05)
        raise AssertionError(f"Back does not leave {address}")


class Chromium(Tab):
    def __init__(self, page):
        super().__init__()
        self.page, self.evaluate, self.goto = page, page.evaluate, page.goto
        self.click_at, self.press_key = page.mouse.click, page.keyboard.press
        self.go_back, self.reload = page.go_back, page.reload
        page.on("console", lambda message: self.problems.append(message.text))
        page.on("pageerror", lambda error: self.problems.append(error))
        page.on("request", lambda request: self.note_request(request.url))

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})


class Firefox(Tab):
    """By WebDriver BiDi. Playwright needs a command that Debian's Firefox does not have."""

    def __init__(self, runner, socket):
        super().__init__()
        self._runner, self._socket, self._ids = runner, socket, itertools.count()
        self._runner.run(self._ask("session.new", {"capabilities": {}}))
        self._context = self._runner.run(self._ask("browsingContext.create", {"type": "tab"}))
        events = ["log.entryAdded", "network.beforeRequestSent"]
        self.send("session.subscribe", events=events, contexts=[self._context["context"]])

    def send(self, method, **params):
        return self._runner.run(self._ask(method, self._context | params))

    async def _ask(self, method, params):
        number = next(self._ids)
        await self._socket.send_json({"id": number, "method": method, "params": params})
        while (reply := await self._socket.receive_json(timeout=60)).get("id") != number:
            if reply["method"] == "log.entryAdded":
                self.problems.append(reply["params"]["text"])
            else:
                self.note_request(reply["params"]["request"]["url"])
        if reply["type"] == "error":
            raise RuntimeError(f"{method}: {reply['message']}")
        return reply["result"]

    def evaluate(self, expression):
        as_json = f"(async () => JSON.stringify(await ({expression}) ?? null))()"
        found = self.send(
            "script.evaluate", expression=as_json, target=self._context, awaitPromise=True
        )
        assert found["type"] == "success", found["exceptionDetails"]["text"]
        return json.loads(found["result"]["value"])

    def goto(self, url):
        self.send("browsingContext.navigate", url=url, wait="complete")

    def reload(self):
        self.send("browsingContext.reload", wait="complete")

    def go_back(self):
        self.send("browsingContext.traverseHistory", delta=-1)

    def resize(self, width, height):
        self.send("browsingContext.setViewport", viewport={"width": width, "height": height})

    def click_at(self, x, y):
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [{"type": "pointerMove", "x": x, "y": y}, *press])

    def press_key(self, key):
        value = _WEBDRIVER_KEYS[key]
        self._perform("key", [{"type": kind, "value": value} for kind in ("keyDown", "keyUp")])

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self.send("input.performActions", actions=[source])


@contextmanager
def chromium(path, folder):
    with sync_playwright() as playwright:
        yield Chromium(playwright.chromium.launch(executable_path=path, args=_QUIET).new_page())


@contextmanager
def firefox(path, folder):
    async def connect(address):
        session = aiohttp.ClientSession()
        url = f"ws://{address['ws_host']}:{address['ws_port']}/session"
        return session, await session.ws_connect(url, max_msg_size=0)

    command = [path, "--headless", "--no-remote", "--profile", folder, "--remote-debugging-port=0"]
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "about:blank"], **silent) as process:
        try:
            with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
                session, socket = runner.run(connect(_address_in(folder)))
                try:
                    yield Firefox(runner, socket)
                finally:
                    runner.run(session.close())
        finally:
            process.terminate()


def _address_in(profile):
    for _ in range(600):
        with suppress(FileNotFoundError, json.JSONDecodeError):
            return json.loads((profile / "WebDriverBiDiServer.json").read_text())
        time.sleep(0.1)
    raise TimeoutError("Firefox did not start")


# How each is started, and the names of its program.
BROWSERS = {
    "chromium": (chromium, ("chromium", "chromium-browser")),
    "firefox": (firefox, ("firefox-esr", "firefox")),
}
chromium_only = pytest.mark.parametrize("browser", ["chromium"], indirect=True)
