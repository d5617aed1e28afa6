"""Runs the page's suite in headless Firefox. WYCL_FIREFOX names the folder with it and geckodriver."""

import os
import unittest
from pathlib import Path

from page import PageTest
from selenium import webdriver
from selenium.webdriver.firefox.service import Service

PROGRAMS = Path(os.environ["WYCL_FIREFOX"])


class Firefox(PageTest):
    def test_conformance(self):
        options = webdriver.FirefoxOptions()
        options.binary_location = str(PROGRAMS / "FirefoxApp" / "firefox")
        options.add_argument("-headless")
        options.set_preference("dom.webgpu.enabled", True)
        options.set_preference("gfx.webgpu.ignore-blocklist", True)
        service = Service(str(PROGRAMS / "geckodriver"), log_path=os.devnull)
        self.open_page(webdriver.Firefox(service=service, options=options))
        self.check_conformance()


if __name__ == "__main__":
    unittest.main()
