"""A daemon on the null device, with other processes listening and asking."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import unittest

from harness import BIN, BUILD, REAL_SONG, ROOT, Case, Event, daemon, json_lines, process
from harness import receive, receive_until, run, write_clicks


class Serving(Case):
    def test_a_real_song_reaches_several_processes_alike(self):
        cues = self.write("cues.csv", "name,time\nsword,0.6\n")
        with daemon("play", REAL_SONG, "--bpm", 140, "--map", cues, "--loop-to", "bar 2") as beatd:
            plain = beatd.subscribe("beat/main/", "bar/", "cue/main/sword/")
            watched = json_lines(beatd.ctl("watch", "--json", "--count", 14).stdout)
            shared = [e for e in watched if e["kind"] in ("BEAT", "BAR", "CUE")]
            got = {e.id: e for e in receive_until(plain, lambda e: e.id == shared[-1]["id"])}
            position = json.loads(beatd.ctl("position", "--json").stdout)
        self.assertEqual({e["kind"] for e in shared}, {"BEAT", "BAR", "CUE"})
        for event in shared:
            self.assertEqual(got[event["id"]].frame, int(event["frame"]))
            self.assertGreaterEqual(
                got[event["id"]].sent_at_ns, int(event["heard_at_ns"]) - 501_000
            )
        numbers = [e.sequence for e in got.values() if e.kind == Event.BEAT]
        self.assertEqual(numbers, list(range(numbers[0], numbers[0] + len(numbers))))
        self.assertEqual((position["state"], position["bpm"]), ("PLAYING", 140))

    def test_the_subscriber_in_the_docs_works(self):
        page = (ROOT / "docs/protocol.md").read_text()
        code = re.search(r"```python\n(.*?)```", page, re.S).group(1)
        self.assertLessEqual(len(code.splitlines()), 10)
        env = dict(os.environ, PYTHONPATH=str(BUILD / "python"))
        with daemon("play", "--bpm", 600) as beatd:
            code = code.replace("tcp://127.0.0.1:17440", beatd.events)
            with process([sys.executable, "-uc", code], env=env, stdout=subprocess.PIPE) as child:
                self.assertRegex(child.stdout.readline(), r"^bar \d+ beat [1-4] heard at \d+")

    def test_a_plain_subscriber_gets_leads_and_revisions(self):
        cues = self.write("cues.csv", "sword,9.9\n")
        with daemon("play", "--bpm", 120, "--map", cues, "--paused") as beatd:
            events = beatd.subscribe("lead/10s/cue/", "revised/10s/cue/", "lead/9x/cue/")
            self.assertIn("'9x' is not a lead", beatd.process.stderr.readline())
            revisions = []
            for command in ("resume", "pause", "resume", "stop"):
                self.assertEqual(beatd.ctl(command).returncode, 0)
                revisions.append(receive(events))
        self.assertEqual(len({e.id for e in revisions}), 1)
        self.assertEqual(
            [e.revision for e in revisions],
            [Event.NONE, Event.HELD, Event.RETIMED, Event.CANCELLED],
        )

    def test_bad_requests_get_an_error_and_the_music_goes_on(self):
        song = write_clicks(self.folder / "clicks.wav", 48000, 24000, 4)
        with daemon("play", song, "--bpm", 120, "--loop") as beatd:
            for frames in ([b"\xff\xff\xff"], [b""], [b"a", b"b"], [b"\x12\x03\x0a\x01\xff"]):
                self.assertTrue(beatd.ask_raw(*frames).error)
            nan = float("nan")
            for command in (
                {},
                {"speed": {"value": nan}},
                {"seek": {"seconds": nan}},
                {"seek": {"bar_beat": {"bar": 2**62}}},
                {"load": {"bpm": nan}},
                {"batch": {"commands": [{"quit": {}}]}},
                {"pause": {}, "when": {"heard_at_ns": 2**63 - 1}},
                {"latency_ns": 2**62},
            ):
                self.assertTrue(beatd.ask(command=command).error, command)
            self.assert_fails_with(beatd.ctl("seek", "3s"), "the song ends at 0:02.000")
            self.assert_fails_with(beatd.ctl("load", "gone.ogg"), "no such file")
            self.assert_fails_with(beatd.ctl("load", __file__), "not audio")
            self.assert_fails_with(beatd.ctl("watch", "lead/11s/beat/"), "within 10 s")
            position = beatd.ask(position={}).position.position
        self.assertEqual((position.segment, position.state), ("clicks", position.PLAYING))

    def test_a_web_page_cannot_reach_the_control_socket(self):
        with daemon("serve") as beatd:
            with socket.create_connection(("127.0.0.1", int(beatd.control.split(":")[2]))) as web:
                web.settimeout(30)
                web.sendall(b"POST / HTTP/1.1\r\n" + b"x" * 500)
                try:
                    while web.recv(100):
                        pass
                except ConnectionResetError:
                    pass
            self.assertTrue(beatd.ask(status={}).status.device_running)

    def test_an_idle_daemon_plays_what_it_is_told(self):
        write_clicks(self.folder / "clicks.wav", 44100, 22050, 4)
        with daemon("serve") as beatd:
            loaded = beatd.ctl("load", "clicks.wav", "--paused", cwd=self.folder)
            self.assertIn("steady 120 BPM in 4/4, first downbeat at 0:00.000", loaded.stderr)
            beatd.ctl("seek", "1.5s")
            self.assertEqual(
                beatd.ctl("position").stdout,
                "paused  clicks  0:01.500  bar 1 beat 4  120 BPM 4/4\n",
            )
            beatd.ctl("latency", "-15ms")
            self.assertEqual(beatd.ask(status={}).status.extra_latency_ns, -15_000_000)
            self.assertEqual(beatd.ctl("quit").returncode, 0)
            self.assertEqual(beatd.process.wait(30), 0)

    def test_taps_are_judged(self):
        with daemon("play", "--bpm", 3000) as beatd:
            taps = json_lines(beatd.ctl("tap", "--json", input="   q").stdout)
            result = json.loads(beatd.ctl("calibrate", "--json", input=" " * 16).stdout)
            self.assertEqual(beatd.ask(judge={}).judgement.window, "perfect")
        self.assertEqual([tap["window"] for tap in taps], ["perfect"] * 3)
        self.assertLessEqual(abs(result["input_offset_ms"]), 10)

    def test_signals_end_it_cleanly_with_a_goodbye(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            with daemon("play", "--bpm", 120) as beatd:
                status = beatd.subscribe("status/")
                beatd.process.send_signal(number)
                receive_until(status, lambda event: event.name == "goodbye")
                self.assertEqual(beatd.process.wait(30), 0)

    def test_a_show_changes_state_and_reloads_on_sighup(self):
        text = "[segments.a]\nbpm = 900\n[segments.b]\nbpm = 800\n"
        with daemon("play", self.write("show.toml", text)) as beatd:
            events = beatd.subscribe("segment/main/entry/")
            self.write("show.toml", text + "[segments.c]\nbmp = 700\n")
            beatd.process.send_signal(signal.SIGHUP)
            self.assertIn(
                "show.toml:6: there is no key named 'bmp'", beatd.process.stderr.readline()
            )
            self.write("show.toml", text + "[segments.c]\nbpm = 700\n")
            beatd.process.send_signal(signal.SIGHUP)
            self.assertIn("reloaded", beatd.process.stderr.readline())
            beatd.ctl("state", "c")
            self.assertEqual(receive(events).position.bpm, 700)
            self.assertIn("segment  c  700 BPM", beatd.ctl("list").stdout)
            receive(beatd.subscribe("beat/"))
            self.assertEqual(beatd.ask(status={}).status.players[0].state, "c")

    def test_a_port_in_use_is_one_clear_line(self):
        with daemon("serve") as beatd:
            second = run("beatd", "serve", "--device", "null", "--events", beatd.events)
        self.assert_fails_with(second, "already in use; choose another with --events")

    def test_it_can_exit_at_the_end(self):
        song = write_clicks(self.folder / "short.wav", 48000, 4800, 2)
        with daemon("play", song, "--exit-at-end") as beatd:
            self.assertEqual(beatd.process.wait(30), 0)

    def test_the_example_game_follows_the_beat(self):
        with daemon("play", "--bpm", 600) as beatd:
            env = dict(os.environ, BEATD_ENDPOINT=beatd.control)
            with process([BIN / "beatd_example"], env=env, stdout=subprocess.PIPE) as game:
                self.assertRegex(game.stdout.readline(), r"beat [1-4]")


if __name__ == "__main__":
    unittest.main()
