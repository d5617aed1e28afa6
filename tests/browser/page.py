"""Serves the built page, from the folder that WYCL_SITE names, and opens it in a browser."""

import os
import threading
import unittest
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from selenium.webdriver.support.ui import WebDriverWait

SITE = Path(os.environ["WYCL_SITE"])
QUERY = "" if "WYCL_WHOLE_SUITE" in os.environ else "?brief"


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class PageTest(unittest.TestCase):
    def open_page(self, browser):
        self.browser = browser
        self.addCleanup(browser.quit)
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=SITE))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.origin = f"http://127.0.0.1:{server.server_port}"
        browser.get(f"{self.origin}/index.html{QUERY}")
        self.expect("adapter", "Adapter:")
        self.expect("result", "", seconds=180)

    def element(self, name):
        return self.browser.find_element("id", name)

    def expect(self, name, text, seconds=60):
        def shown(_):
            return self.element(name).text and text in self.element(name).text

        WebDriverWait(self.browser, seconds).until(shown, f"{text!r} never showed in #{name}")
        return self.element(name).text

    def check_conformance(self):
        self.element("check").click()
        report = self.expect("report", "did not apply", seconds=3600)
        print(report)
        self.assertRegex(report, r"\d{2,} passed, 0 failed")
