"""The WebSocket gateway, and the monitor in headless Chromium. $BEATD_SCREENSHOTS keeps shots."""

import asyncio
import http.client
import json
import os
import shutil
import subprocess
import sys
import unittest
from urllib.parse import urlsplit

from harness import PATIENCE, REAL_SONG, ROOT, Case, bridge, daemon
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait
from websockets.exceptions import InvalidHandshake
from websockets.legacy.client import connect

MARKUP = "<img src=x onerror=document.title=1>"


def ask(url, *requests, **options):
    async def talk():
        replies = []
        async with connect(url.replace("http", "ws") + "ws", **options) as socket:
            for request in requests:
                await socket.send(request if isinstance(request, str) else json.dumps(request))
                replies.append(json.loads(await socket.recv()))
        return replies

    return asyncio.run(asyncio.wait_for(talk(), PATIENCE))


class Gateway(Case):
    def setUp(self):
        self.beatd = self.enterContext(daemon("play", "--bpm", 120))
        token = ["--token", "a-token-for-the-test"]
        self.url = self.enterContext(bridge(self.beatd, "--web", 0, *token)).url

    def test_a_strange_host_or_origin_is_refused(self):
        for host, status in (("localhost", 200), ("rebound.example", 403)):
            connection = http.client.HTTPConnection(urlsplit(self.url).netloc)
            connection.request("GET", "/", headers={"Host": host})
            self.assertEqual(connection.getresponse().status, status)
            connection.close()
        with self.assertRaises(InvalidHandshake):
            ask(self.url, origin="http://other.example")

    def test_a_command_from_elsewhere_needs_the_token(self):
        pause = {"type": "command", "command": "pause"}
        tokens = [{"type": "authorize", "token": text} for text in ("x", "a-token-for-the-test")]
        proxied = {"extra_headers": {"X-Forwarded-For": "192.0.2.1"}}
        replies = ask(self.url, pause, tokens[0], pause, tokens[1], pause, **proxied)
        self.assertEqual(["token" in reply.get("error", "") for reply in replies[::2]], [1, 1, 0])
        self.assertGreater(replies[-1]["result"]["command_id"], 0)

    def test_only_this_machine_loads_files(self):
        load = {"type": "command", "command": f"load '{REAL_SONG}' --bpm 140"}
        token = {"type": "authorize", "token": "a-token-for-the-test"}
        proxied = {"extra_headers": {"X-Forwarded-For": "192.0.2.1"}}
        self.assertIn("only this machine", ask(self.url, token, load, **proxied)[1]["error"])
        self.assertGreater(ask(self.url, load)[0]["result"]["command_id"], 0)

    def test_bad_requests_get_errors_and_the_connection_goes_on(self):
        bad = [
            "{",
            "[" * 9000,
            {"type": "subscribe", "topic": "beets/"},
            {"type": "judge", "time_ms": "x"},
            {"type": "upcoming", "topic": "beat/", "window_ms": 1e99},
            {"type": "command", "command": "fly"},
        ]
        *errors, last = ask(self.url, *bad, {"type": "time", "id": 7})
        self.assertTrue(all(reply["error"] for reply in errors), errors)
        self.assertEqual(last["id"], 7)


class Monitor(Case):
    def open_browser(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
        flags += " disable-component-update disable-sync" + " no-sandbox" * (os.geteuid() == 0)
        for flag in [*flags.split(), "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]:
            options.add_argument(f"--{flag}")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.page = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        self.addCleanup(self.page.quit)

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600}
        self.page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def wait_for(self, selector, words):
        script = "return document.querySelector(arguments[0])?.textContent ?? ''"
        WebDriverWait(self.page, PATIENCE, 0.05).until(
            lambda page: words in page.execute_script(script, selector), f"{words} in {selector}"
        )

    def press(self, label):
        self.wait_for("#controls", label)
        self.page.find_element("xpath", f"//button[text()='{label}']").click()

    def screenshot(self, name):
        if folder := os.environ.get("BEATD_SCREENSHOTS"):
            self.page.save_screenshot(f"{folder}/{name}.png")

    def test_it_shows_and_commands_the_music(self):
        music = self.folder / "build/demo"
        subprocess.run([sys.executable, ROOT / "scripts/demo_music.py", music], check=True)
        (self.folder / "config").mkdir()
        show = shutil.copy(ROOT / "config/duel.toml", self.folder / "config")
        self.open_browser()
        self.resize(1440, 810)
        with daemon("play", show) as beatd, bridge(beatd, "--web", 0) as web:
            self.page.get(web.url)
            self.wait_for("#link", "in sync")
            self.press("combat")
            self.wait_for("#segment", "combat")
            self.wait_for("#bpm", "150.0")
            self.wait_for("#cues", "attack/sword")
            self.page.find_element("id", "tap").click()
            self.wait_for("#error", " ms")
            self.wait_for("#loudness", ".")
            self.wait_for("#chord", "Am")
            self.wait_for("#bar", "2.1")
            self.screenshot("desk")
            self.check_waveform_is_drawn()
            self.resize(390, 844)
            self.wait_for("#bar", "3.")
            self.screenshot("phone")
            self.assertEqual(self.page.execute_script("return document.body.scrollWidth"), 390)

            self.press("Pause")
            self.wait_for("#state", "paused")
            beatd.ctl(
                "load", "--bpm", 60, "--map", self.write("a.csv", f"name,time\n{MARKUP},15\n")
            )
            self.wait_for("#cues", MARKUP)
            self.check_module()
            self.assertEqual(self.page.get_log("browser"), [])
            beatd.ctl("quit")
            self.wait_for("#link", "no daemon")
        self.wait_for("#link", "no bridge")

    def check_waveform_is_drawn(self):
        script = """const near = document.getElementById("near");
            const row = near.getContext("2d").getImageData(0, near.height / 2 - 6, near.width, 1);
            return row.data.filter((value, at) => at % 4 == 2 && value > 240).length;"""
        WebDriverWait(self.page, PATIENCE).until(lambda page: page.execute_script(script) > 100)

    def check_module(self):
        beat, lead, judgement, back = self.page.execute_async_script(
            """const {Beatd} = await import("/beatd.js");
            const music = new Beatd();
            const beat = await new Promise((heard) => music.on("beat/main/", heard));
            const judgement = await music.judge(beat.time_ms + 60);
            const cancelled = new Promise((onRevision) =>
                music.on("bar/main/", () => music.send("stop"), {lead: "3s", onRevision}));
            arguments[0]([beat, await cancelled, judgement, music.position() !== null]);"""
        )
        self.assertEqual(judgement["target"]["id"], beat["id"])
        self.assertAlmostEqual(judgement["error_ms"], 60, delta=25)
        self.assertEqual(lead["revision"], "cancelled")
        self.assertTrue(back)


if __name__ == "__main__":
    unittest.main()
