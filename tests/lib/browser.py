# SPDX-License-Identifier: GPL-2.0-or-later
"""Headless Chromium on local files, driven over a pair of pipes with its DevTools protocol."""

import base64
import json
import os
import select
import subprocess
import tempfile

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         "--remote-debugging-pipe"]
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowLeft": 37, "ArrowUp": 38,
             "ArrowRight": 39, "ArrowDown": 40}
SILENCE_SECONDS = 600


class Browser:
    """One tab. problems has the page's console errors and exceptions; requests, what it fetched."""

    def __init__(self):
        self.profile = tempfile.TemporaryDirectory(prefix="pmc-browser.",
                                                   ignore_cleanup_errors=True)
        flags = [*FLAGS, f"--user-data-dir={self.profile.name}"]
        flags += ["--no-sandbox"] * (os.geteuid() == 0)
        # Chromium reads commands from descriptor 3 and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" about:blank 3<&0 4>&1 </dev/null >/dev/null', "sh",
             *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
            bufsize=0)
        self.pending, self.last_id, self.session = b"", 0, {}
        self.problems, self.requests, self.loaded = [], [], False
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self):
        self.process.terminate()
        self.process.communicate()
        self.profile.cleanup()

    def _receive(self):
        while b"\0" not in self.pending:
            ready, _, _ = select.select([self.process.stdout], [], [], SILENCE_SECONDS)
            more = self.process.stdout.read(1 << 20) if ready else b""
            assert more, "Chromium stopped answering"
            self.pending += more
        text, self.pending = self.pending.split(b"\0", 1)
        message = json.loads(text)
        method, details = message.get("method"), message.get("params")
        if method in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded",
                      "Page.javascriptDialogOpening"):
            self.problems.append(details)
        elif method == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])
        elif (method in ("Page.loadEventFired", "Page.navigatedWithinDocument")
              or method == "Page.frameNavigated" and details["type"] == "BackForwardCacheRestore"):
            self.loaded = True
        return message

    def call(self, method, **params):
        self.last_id += 1
        request = {"id": self.last_id, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self._receive()).get("id") != self.last_id:
            pass
        assert "error" not in message, message
        return message["result"]

    def open(self, path, scheme="light", width=1280, height=900, fragment=""):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.problems, self.requests = [], []
        self._load("Page.navigate", url=path.resolve().as_uri() + fragment)

    def _load(self, method, **params):
        """Returns once a document has loaded, or come back from the cache, or changed its URL."""
        self.loaded = False
        self.call(method, **params)
        while not self.loaded:
            self._receive()

    def reload(self):
        self._load("Page.reload")

    def back(self):
        history = self.call("Page.getNavigationHistory")
        self._load("Page.navigateToHistoryEntry",
                   entryId=history["entries"][history["currentIndex"] - 1]["id"])
        self.settle()

    def settle(self):
        """Let the page handle the events that are waiting."""
        self.call("Runtime.evaluate", expression="new Promise(done => setTimeout(done))",
                  awaitPromise=True)

    def resize(self, width, height=900):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        self.call("Runtime.evaluate", awaitPromise=True, expression="""new Promise(done =>
            requestAnimationFrame(() => requestAnimationFrame(done)))""")

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        """The text of each element that matches and is shown."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".filter(node => node.offsetParent).map(node => node.textContent)")

    def text(self, selector):
        return self.texts(selector)[0]

    def rows(self, selector):
        """For each row of a table's body, the text of its cells as it is shown, on one line."""
        return self.evaluate(f"""[...document.querySelectorAll("{selector} tbody tr")]
            .map(row => [...row.cells].filter(cell => !cell.hidden)
                .map(cell => cell.innerText.replace(/\\s+/g, " ").trim()))""")

    def value(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).value")

    def choose(self, selector, value):
        self.evaluate(f"""{{ const menu = document.querySelector({json.dumps(selector)});
            menu.value = {json.dumps(value)}; menu.dispatchEvent(new Event("change")) }}""")
        assert self.value(selector) == value, f"{selector} has no {value}"

    def box(self, selector):
        """Where the element is, once it has been scrolled to."""
        return self.evaluate(f"{{ const node = document.querySelector({json.dumps(selector)});"
                             "node.scrollIntoView(); node.getBoundingClientRect().toJSON() }")

    def _mouse(self, kind, x, y):
        self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, x=x, y=y)

    def click(self, selector, across=0.5, down=None):
        """Click at a fraction of the element's width, and so many pixels from its top."""
        box = self.box(selector)
        for kind in ("mousePressed", "mouseReleased"):
            self._mouse(kind, box["x"] + across * box["width"],
                        box["y"] + (down or box["height"] / 2))

    def drag(self, selector, start, end):
        """Along the top of the element, between so many pixels from its left."""
        box = self.box(selector)
        for kind, x in ("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end):
            self._mouse(kind, box["x"] + x, box["y"] + 5)

    def press(self, *keys):
        """Each key is a character, or a name in KEY_CODES."""
        for key in keys:
            text = {"Enter": "\r"}.get(key, "" if key in KEY_CODES else key)
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))

    def focus(self, selector):
        self.evaluate(f"document.querySelector({json.dumps(selector)}).focus()")

    def screenshot(self, **options):
        return base64.b64decode(self.call("Page.captureScreenshot", **options)["data"])
