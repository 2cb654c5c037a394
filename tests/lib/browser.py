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
        elif method == "Page.loadEventFired":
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

    def open(self, path, scheme="light", width=1280, height=900):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.problems, self.requests, self.loaded = [], [], False
        self.call("Page.navigate", url=path.resolve().as_uri())
        while not self.loaded:
            self._receive()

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

    def click(self, selector, across=0.5, down=None):
        """Click at a fraction of the element's width, and so many pixels from its top."""
        box = self.evaluate(f"{{ const node = document.querySelector({json.dumps(selector)});"
                            "node.scrollIntoView(); node.getBoundingClientRect().toJSON() }")
        at = {"x": box["x"] + across * box["width"], "y": box["y"] + (down or box["height"] / 2)}
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **at)

    def press(self, *keys):
        """Each key is a character, or a name in KEY_CODES."""
        for key in keys:
            text = {"Enter": "\r"}.get(key, "" if key in KEY_CODES else key)
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))

    def focus(self, selector):
        self.evaluate(f"document.querySelector({json.dumps(selector)}).focus()")

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
