"""Drives the built page through headless Chromium."""

import base64
import gzip
import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

from page import SITE, PageTest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
FLAGS = (
    "--headless --enable-unsafe-webgpu --disable-gpu-watchdog --disable-dev-shm-usage "
    "--disable-quic --no-first-run --disable-background-networking --disable-component-update "
    "--disable-sync "
    # With no GPU, drawing to a canvas loses the device unless all of Chromium is on SwiftShader.
    "--use-webgpu-adapter=swiftshader --use-vulkan=swiftshader --use-angle=swiftshader "
    "--enable-features=Vulkan "
    # The demos then start paused, and leave the software adapter to the test.
    "--force-prefers-reduced-motion"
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

    def count(self, name):
        return int(re.match(r"[\d,]*", self.element(name).text)[0].replace(",", "") or -1)

    def changed(self, name, action):
        """The number that the element starts with, once `action` has changed that."""
        before = self.count(name)
        action()
        WebDriverWait(self.browser, 60).until(lambda _: self.count(name) != before, name)
        return self.count(name)

    def play_for_a_frame(self, demo):
        self.changed(f"{demo}-count", self.element(f"{demo}-play").click)
        self.element(f"{demo}-play").click()
        self.assertEqual(self.element(f"{demo}-play").text, "Play")

    def use_the_cross_filter(self):
        self.expect("filter-count", " of 250,000 flights", seconds=180)
        self.expect("filter-race", "Their answers agree")
        self.assertIn("values.between(", self.element("filter-code").text)
        self.play_for_a_frame("filter")
        self.element("filter-clear").click()
        self.expect("filter-count", "250,000 of 250,000")

        # The worker's data is seeded, so another gives the same rows.
        script = """const [worker, { port1, port2 }] = [new Worker("plain.js"), new MessageChannel()];
            port1.onmessage = ({ data: { answer: [hours, delays] } }) => {
                const afternoon = delays.filter((_, row) => hours[row] >= 12 && hours[row] < 18);
                arguments[0]([afternoon.length, afternoon.filter((delay) => delay < 7).length]);
            };
            worker.postMessage({ task: "flights", argument: 250000 }, [port2]);"""
        afternoon, punctual = self.browser.execute_async_script(script)
        hours = self.browser.find_element("css selector", ".bars")
        drag = webdriver.ActionChains(self.browser).click_and_hold(hours)
        drag.move_by_offset(hours.size["width"] // 4, 0).release().perform()
        self.expect("filter-count", f"{afternoon:,} of")
        field = '[aria-label="Delay in minutes, up to"]'
        self.browser.find_element("css selector", field).send_keys("7")
        self.expect("filter-count", f"{punctual:,} of")
        self.changed("filter-count", hours.click)
        Select(self.element("filter-size")).select_by_index(1)
        self.expect("filter-count", " of 2,000,000 flights", seconds=180)

    def use_the_cloud(self):
        self.expect("cloud-count", " of 30,000 points", seconds=180)
        self.expect("cloud-race", "Their answers agree")
        script = """const image = new Image();
            image.onload = () => {
                const pen = new OffscreenCanvas(1, 1).getContext("2d");
                pen.drawImage(image, image.width / 2 - 10, image.height / 2 - 30, 20, 20, 0, 0, 1, 1);
                arguments[1](pen.getImageData(0, 0, 1, 1).data[0]);
            };
            image.src = `data:image/png;base64,${arguments[0]}`;"""
        picture = self.element("cloud-view").screenshot_as_base64
        self.assertGreater(self.browser.execute_async_script(script, picture), 100)
        self.play_for_a_frame("cloud")
        self.element("cloud-distance").send_keys(Keys.END)
        self.expect("cloud-count", "30,000 of 30,000")
        closest = self.changed(
            "cloud-count", lambda: self.element("cloud-distance").send_keys(Keys.HOME)
        )
        self.assertLess(closest, 25_000)
        Select(self.element("cloud-size")).select_by_index(1)
        self.expect("cloud-count", " of 400,000 points", seconds=180)

    def test_demos(self):
        self.browser.set_window_size(1100, 1400)
        self.use_the_cross_filter()
        self.use_the_cloud()
        phone = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": True}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        width = self.browser.execute_script("return document.documentElement.scrollWidth")
        self.assertEqual(width, 360)

    def test_files_axes_and_errors(self):
        self.element("file").send_keys(str(FIXTURES / "fortran.npy"))
        self.expect("data", "f32 [3, 4]")
        self.expect("meaning", "The greatest value is in row 1, column 1")
        self.assertEqual(self.element("result").text, "5")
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
        self.assertEqual(self.element("meaning").text, "The running sum along axis 1:")
        Select(self.element("verb")).select_by_value("sort")
        self.expect("meaning", "All values, from the least")
        self.element("generate").click()
        self.expect("result", "shape [194400]: -0.99")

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
        permissions = ["clipboardReadWrite", "clipboardSanitizedWrite"]
        self.browser.execute_cdp_cmd(
            "Browser.grantPermissions", {"origin": self.origin, "permissions": permissions}
        )
        self.element("copy").click()
        script = "navigator.clipboard.readText().then(arguments[0], arguments[0])"
        self.assertIn("sum of 2^24 f32", self.browser.execute_async_script(script))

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
        self.expect("unavailable", "enable-unsafe-webgpu")
        self.expect("cloud-code", "argsort")
        self.assertFalse(self.element("compute").is_displayed())

    def test_conformance(self):
        self.element("check").click()
        self.expect("estimate", "min left", seconds=300)
        self.element("stop").click()
        self.expect("report", "The suite was stopped after")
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
        self.assertLess(size, 307_000)  # a little above today, so that growth is noticed
        self.assertNotIn(b"naga-", program)


if __name__ == "__main__":
    unittest.main()
