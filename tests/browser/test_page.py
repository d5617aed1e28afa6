"""Drives the built page through headless Chromium."""

import base64
import gzip
import os
import shutil
import tempfile
import unittest
from pathlib import Path

from page import SITE, PageTest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.ui import Select

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
FLAGS = (
    "--headless --enable-unsafe-webgpu --disable-gpu-watchdog --disable-dev-shm-usage "
    "--disable-quic --no-first-run --disable-background-networking --disable-component-update "
    "--disable-sync"
)


class Page(PageTest):
    def setUp(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        service = Service(shutil.which("chromedriver"))
        self.open_page(webdriver.Chrome(service=service, options=options))
        self.assertRegex(self.element("adapter").text, r"Adapter: (?!unnamed)\w+")

    def submit(self, name, text):
        self.element(name).clear()
        self.element(name).send_keys(text)
        self.element("compute").click()

    def test_files_axes_and_errors(self):
        self.element("file").send_keys(str(FIXTURES / "fortran.npy"))
        self.expect("data", "f32 [3, 4]")
        self.assertEqual(self.expect("result", "5"), "5")
        Select(self.element("operator")).select_by_value("custom")
        self.submit("wgsl", "a +\n  typo")
        self.assertIn("line 2, column 3", self.expect("error", "typo"))
        self.assertEqual(self.element("result").text, "")

        with tempfile.TemporaryDirectory() as folder:
            damaged = Path(folder, "<img src=x>.npy")
            damaged.write_bytes((FIXTURES / "clean.npy").read_bytes()[:150])
            self.element("file").send_keys(str(damaged))
            self.expect("error", "<img src=x>.npy: the file is cut short")
            huge = Path(folder, "huge.npy")
            huge.touch()
            os.truncate(huge, 1 << 30)
            self.element("file").send_keys(str(huge))
            self.expect("error", "too large")

        Select(self.element("operator")).select_by_visible_text("sum")
        self.submit("axes", "1")
        self.expect("result", "shape [3]: 9, 22, 21")
        Select(self.element("verb")).select_by_value("scan")
        self.expect("result", "shape [3, 4]: ")
        self.assertEqual(self.element("result").text.split(", ")[4::4], ["9", "22", "21"])

    def test_only_the_latest_request_is_shown(self):
        self.browser.execute_script("""for (const axes of ["0", "nonsense"]) {
            document.getElementById("axes").value = axes;
            document.getElementById("form").requestSubmit();
        }""")
        self.expect("error", "Axes are numbers")
        # The queue is in order, so the first request has ended by the end of the sweep.
        self.element("sweep").click()
        self.expect("report", "sum of 2^24 f32")
        self.expect("report", "new issue")
        self.assertEqual(self.element("result").text, "")

    def test_images(self):
        script = """const canvas = document.createElement("canvas");
            Object.assign(canvas, { width: 30, height: 20 });
            const pen = canvas.getContext("2d");
            pen.fillRect(0, 0, 30, 20);
            pen.fillStyle = "white";
            pen.fillRect(7, 11, 1, 1);
            return canvas.toDataURL().split(",")[1];"""
        png = base64.b64decode(self.browser.execute_script(script))
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "cut.png").write_bytes(png[:30])
            self.element("file").send_keys(str(Path(folder, "cut.png")))
            self.expect("error", "Cannot read cut.png")
            Path(folder, "star.png").write_bytes(png)
            self.element("file").send_keys(str(Path(folder, "star.png")))
            self.expect("data", "star.png: brightness, f32 [20, 30]")
            self.expect("result", str(11 * 30 + 7))
        Select(self.element("verb")).select_by_value("histogram")
        self.expect("result", "shape [64]: 599, 0,")
        self.assertTrue(self.element("plot").is_displayed())
        Select(self.element("verb")).select_by_value("top")
        self.expect("result", "255, 0,")

    def test_without_webgpu(self):
        source = "delete Navigator.prototype.gpu;"
        self.browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": source})
        self.browser.refresh()
        self.expect("adapter", "WebGPU is not available. It needs a current browser")
        self.assertFalse(self.element("compute").is_displayed())

    def test_conformance(self):
        self.check_conformance()

    def test_smallest_program(self):
        script = """const done = arguments[0];
            import("./minimal.js")
                .then(async (wasm) => (await wasm.default(), wasm.sum(Float32Array.of(1, 2, 4))))
                .then(done, (error) => done(String(error)));"""
        self.assertEqual(self.browser.execute_async_script(script), 7)
        program = (SITE / "minimal_bg.wasm").read_bytes()
        size = len(gzip.compress(program))
        glue = len(gzip.compress((SITE / "minimal.js").read_bytes()))
        print(f"the smallest program, gzipped: {size} bytes of wasm and {glue} of JavaScript")
        self.assertLess(size, 305_000)  # a little above today, so that growth is noticed
        self.assertNotIn(b"naga-", program)


if __name__ == "__main__":
    unittest.main()
