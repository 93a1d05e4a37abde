"""Daemons that go on with `--resume` after they were stopped or killed."""

import contextlib
import json
import os
import socket
import unittest

from harness import ROOT, Case, Position, bridge, daemon, eventually, named, receive, receive_until
from harness import run, write_clicks

SHOW = """start = "a"
[segments.a]
audio = "clicks.wav"
bpm = 600
[segments.b]
audio = "clicks.wav"
bpm = 900
"""


class Restart(Case):
    def setUp(self):
        super().setUp()
        write_clicks(self.folder / "clicks.wav", 8000, 8000, 200)
        self.show = self.write("show.toml", SHOW)

    def play(self, *arguments):
        env = dict(os.environ, XDG_STATE_HOME=self.folder)
        return daemon("play", *arguments, endpoint=f"ipc://{self.folder}/socket", env=env)

    def saved(self):
        files = list(self.folder.glob("beatd/resume-*.json"))
        return json.loads(files[0].read_text())["players"][0] if files else {"seconds": 0}

    def test_a_killed_show_goes_on_and_its_bridge_with_it(self):
        with contextlib.ExitStack() as stack:
            desk = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            desk.bind(("127.0.0.1", 0))
            with self.play(self.show, "--resume") as beatd:
                stack.enter_context(bridge(beatd, "--osc", "%s:%d" % desk.getsockname()))
                for command in (
                    ["latency", "30ms"],
                    ["state", "b", "--at", "now"],
                    ["seek", "90s"],
                ):
                    beatd.ctl(*command, check=True)
                eventually(lambda: self.saved()["seconds"] >= 90)
                beatd.process.kill()
            with self.play(self.show, "--resume") as beatd:
                status = beatd.ask(status={}).status
                beatd.ctl("add-cue", "back", "150s", check=True)
                beatd.ctl("loop", "149.9s", "to", "150.1s", check=True)
                beatd.ctl("seek", "149.9s", check=True)
                desk.settimeout(30)
                eventually(lambda: desk.recv(999).startswith(b"/beatd/cue/back"))
        self.assertEqual((status.players[0].state, status.extra_latency_ns), ("b", 30_000_000))
        self.assertTrue(90 <= status.players[0].position.seconds < 149)

    def test_other_music_or_no_flag_starts_from_the_top(self):
        with self.play(self.show, "--resume") as beatd:
            beatd.ctl("seek", "90s", check=True)
        for arguments in ([self.show], ["--bpm", 120, "--resume"]):
            with self.play(*arguments) as beatd:
                self.assertLess(beatd.position().seconds, 60)

    def test_a_show_that_no_longer_fits_or_a_damaged_file_still_plays(self):
        with self.play(self.show, "--resume") as beatd:
            beatd.ctl("batch", "add-cue mine 9s", "state b", "--at", "now", check=True)
        self.write("show.toml", SHOW.replace("segments.b", "segments.c"))
        with self.play(self.show, "--resume") as beatd:
            self.assertIn("starts from the top: there is no state named 'b'", beatd.log)
            self.assertEqual(receive(beatd.subscribe("beat/")).position.segment, "a")
            self.assertIn("mine", beatd.ctl("list").stdout)
        file = next(self.folder.glob("beatd/resume-*.json"))
        file.write_text(file.read_text()[:40])
        with self.play(self.show, "--resume") as beatd:
            self.assertIn("set aside", beatd.log)
            self.assertEqual(beatd.position().segment, "a")

    def test_music_that_had_ended_stays_silent_and_keeps_its_edits(self):
        song = write_clicks(self.folder / "short.wav", 8000, 8000, 1)
        with self.play(song, "--bpm", 120, "--resume", "--paused") as beatd:
            beatd.ctl("batch", "add-cue mine 0.5s", "double", "resume", check=True)
            eventually(lambda: self.saved().get("played_out"))
            beatd.process.kill()
        for _ in range(2):
            with self.play(song, "--bpm", 120, "--resume") as beatd:
                self.assertEqual(beatd.position().state, Position.STOPPED)
                self.assertRegex(beatd.ctl("list").stdout, r"240 BPM(.|\n)*mine")
        with self.play(song, "--bpm", 120, "--resume") as beatd:
            cues = self.enterContext(beatd.subscribe("cue/"))
            beatd.ctl("play", check=True)
            self.assertEqual(receive_until(cues, named("mine"))[-1].position.bpm, 240)

    def test_paused_holds_back_every_player_and_what_would_start_one(self):
        with self.play(self.show, "--resume") as beatd:
            beatd.ctl("seek", "90s", check=True)
            beatd.ctl("state", "b", "--player", "other", check=True)
            beatd.ctl("play", "--after", "300s", check=True)
        with self.play(self.show, "--resume", "--paused") as beatd:
            players = beatd.status().players
            self.assertIn("no command", beatd.ctl("pending").stdout)
        self.assertEqual([each.position.state for each in players], [Position.PAUSED] * 2)
        self.assertGreaterEqual(players[0].position.seconds, 90)

    def test_it_waits_for_a_disk_that_is_mounted_late(self):
        disk = self.folder / "disk"
        disk.mkdir()
        arguments = write_clicks(disk / "a.wav", 8000, 8000, 200), "--bpm", 120, "--media", disk
        with self.play(*arguments, "--resume") as beatd:
            beatd.ctl("seek", "90s", check=True)
        away = disk.rename(self.folder / "away")
        with self.play(*arguments, "--resume") as beatd:
            self.assertIn("a.wav: no such file", beatd.status().silences[0].cause)
            away.rename(disk)
            eventually(lambda: beatd.position().seconds >= 90 and not beatd.status().silences)

    def test_a_stop_while_the_disk_is_late_still_holds_when_it_comes(self):
        song = write_clicks(self.folder / "a.wav", 8000, 8000, 200)
        with self.play(song, "--bpm", 120, "--resume") as beatd:
            beatd.ctl("seek", "90s", check=True)
        away = song.rename(self.folder / "away")
        with self.play(song, "--bpm", 120, "--resume") as beatd:
            beatd.ctl("stop", check=True)
            beatd.ctl("gain", 0.25, check=True)
            away.rename(song)
            eventually(lambda: beatd.position().seconds >= 90 and not beatd.status().silences)
            beatd.ctl("click", "off", check=True)
            self.assertEqual(beatd.position().state, Position.PAUSED)
            self.assertEqual(beatd.status().players[0].gain, 0.25)
        self.assertEqual(self.saved()["play_state"], "PAUSED")

    def test_a_song_that_is_missing_for_one_start_keeps_its_edits(self):
        (self.folder / "set").mkdir()
        _, two = (write_clicks(self.folder / f"set/{n}.wav", 8000, 8000, 200) for n in "ab")
        arguments = self.folder / "set", "--bpm", 120, "--resume"
        with self.play(*arguments) as beatd:
            beatd.ctl("state", "b", "--at", "now", check=True)
            beatd.ctl("add-cue", "pyro", "12s", check=True)
        away = two.rename(self.folder / "away")
        with self.play(*arguments) as beatd:
            self.assertIn("'b' is missing from the music", beatd.log)
        away.rename(two)
        with self.play(*arguments) as beatd:
            beatd.ctl("state", "b", "--at", "now", check=True)
            eventually(lambda: "pyro" in beatd.ctl("list").stdout)

    def test_games_keep_their_places_apart_and_take_over_the_file_that_they_shared(self):
        def launch(*music):  # On free ports, as a game's daemon is.
            return daemon(
                "play", *music, "--resume", env=dict(os.environ, XDG_STATE_HOME=self.folder)
            )

        (self.folder / "beatd").mkdir()
        shared = (ROOT / "tests/samples/resume/version-1.json").read_text()
        shared = json.loads(shared.replace("/music", str(self.folder)))
        shared["started_with"]["paused"] = True
        self.write("beatd/resume-tcp---127-0-0-1--.json", json.dumps(shared))
        with launch("--bpm", 99) as one, launch("--bpm", 99) as copy, launch(self.show) as other:
            self.assertEqual(other.position().seconds, 42.5)
            for beatd, place in ((one, "100s"), (copy, "1000s"), (other, "10s")):
                beatd.ctl("batch", "pause", f"seek {place}", check=True)
        with launch(self.show) as other, launch("--bpm", 99) as one, launch("--bpm", 99) as copy:
            self.assertEqual(
                [each.position().seconds for each in (one, copy, other)], [100, 1000, 10]
            )

    def test_a_missing_show_loses_nothing(self):
        serve = ["serve", "--resume-file", self.folder / "place.json"]
        with daemon(*serve) as beatd:
            beatd.ctl("batch", f"load {self.show}", "seek 90s", check=True)
        self.show.unlink()
        with daemon(*serve) as beatd:
            self.assertIn("no such file", beatd.log)
        self.show.write_text(SHOW)
        with daemon(*serve) as beatd:
            self.assertGreaterEqual(beatd.position().seconds, 90)

    def test_a_file_of_version_1_opens(self):
        text = (ROOT / "tests/samples/resume/version-1.json").read_text()
        file = self.write("place.json", text.replace("/music", str(self.folder)))
        with self.play(self.show, "--resume-file", file) as beatd:
            found = beatd.position()
            self.assertIn("sword", beatd.ctl("list").stdout)
        self.assertEqual((found.state, found.segment, found.speed), (found.PAUSED, "b", 1.5))
        self.assertEqual(found.seconds, 42.5)

    def test_another_kind_of_file_is_never_overwritten(self):
        result = run("beatd", "serve", "--device", "null", "--resume-file", self.show)
        self.assert_fails_with(result, "not a resume file")
        self.assertEqual(self.show.read_text(), SHOW)


if __name__ == "__main__":
    unittest.main()
