"""Devices that go and come back, and daemons that are killed."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import unittest

from harness import BIN, BUILD, ROOT, Case, Event, bounded, bridge, daemon, eventually, jack_server
from harness import process, pulse_server, read_until, receive, receive_until, run, write_clicks

SHOW = """start = "a"
[segments.a]
audio = "clicks.wav"
bpm = 600
[segments.b]
audio = "clicks.wav"
bpm = 900
"""


def named(name):
    return lambda event: event.name == name


def position(beatd):
    return beatd.ask(position={}).position.position


def beats_in(events):
    return [event for event in events if event.kind == Event.BEAT]


class LostDevice(Case):
    def check_outage(self, beatd, lose, bring_back):
        events = self.enterContext(beatd.subscribe("status/", "beat/"))
        leads = self.enterContext(beatd.subscribe("lead/2s/bar/", "revised/2s/bar/"))
        receive(leads)
        seen = receive_until(events, lambda event: event.kind == Event.BEAT)
        lose()
        while True:  # A busy machine can make a device seem lost for a moment.
            seen += receive_until(events, named("device_lost"))
            seen += receive_until(events, lambda event: event.kind == Event.STATUS)
            if not seen[-1].status.device_running:
                break
        halt = beatd.ask(position={}).position
        self.assertLess(beats_in(seen)[-1].frame, halt.frame)
        self.assertEqual(beatd.ctl("gain", 0.5).returncode, 0)
        self.assertEqual(position(beatd).seconds, halt.position.seconds)
        bring_back()
        seen += receive_until(events, named("device_back"))
        seen += receive_until(events, lambda event: event.kind == Event.BEAT)
        indexes = [beat.index for beat in beats_in(seen)]
        self.assertEqual(indexes, list(range(indexes[0], indexes[0] + len(indexes))))
        self.assertEqual(beatd.ask(status={}).status.players[0].gain, 0.5)
        held = receive_until(leads, lambda event: event.revision == Event.HELD)[-1]
        settled = receive_until(leads, lambda event: event.id == held.id)[-1]
        self.assertIn(settled.revision, (Event.RETIMED, Event.CANCELLED))
        self.assertIsNone(beatd.process.poll())
        return seen

    def test_it_goes_on_when_a_killed_jack_server_is_back_at_another_rate(self):
        song = write_clicks(self.folder / "clicks.wav", 48000, 48000, 200)
        with contextlib.ExitStack() as stack:
            server, env = stack.enter_context(jack_server(1024))
            beatd = stack.enter_context(daemon("play", song, "--bpm", 600, device="sys", env=env))

            def restart():
                server.wait()
                stack.enter_context(jack_server(1024, 44100))

            self.check_outage(beatd, server.kill, restart)
            self.assertEqual(beatd.ask(status={}).status.sample_rate, 44100)

    def test_files_that_were_spoiled_meanwhile_do_not_end_the_daemon(self):
        show = self.write(os.fsdecode(b"caf\xe9.toml"), "[segments.a]\nbpm = 600")
        config = self.write("beatd.toml", "latency = '12ms'")
        with contextlib.ExitStack() as stack:
            server, env = stack.enter_context(jack_server(1024))
            beatd = stack.enter_context(
                daemon("play", show, "--config", config, device="system", env=env)
            )
            beatd.ctl("seek", "500s", check=True)
            for file in (show, config):
                file.write_text("=")
            server.kill()
            server.wait()
            stack.enter_context(jack_server(1024))
            read_until(beatd.process.stderr, "goes on when this is mended")
            show.write_text("[segments.a]\nbpm = 600")
            eventually(lambda: position(beatd).seconds >= 500)
            self.assertEqual(beatd.ask(status={}).status.extra_latency_ns, 12_000_000)

    def test_a_callback_that_only_paused_goes_on_with_true_stamps(self):
        with jack_server(1024) as (server, env):
            with daemon("play", "--bpm", 600, device="system", env=env) as beatd:
                self.addCleanup(server.send_signal, signal.SIGCONT)
                seen = self.check_outage(
                    beatd,
                    lambda: server.send_signal(signal.SIGSTOP),
                    lambda: server.send_signal(signal.SIGCONT),
                )
        still_away = [event for event in seen if event.name == "device_lost"][-1]
        self.assertGreater(seen[-1].heard_at_ns, still_away.sent_at_ns)

    def test_it_goes_on_when_pulseaudio_is_back(self):
        with contextlib.ExitStack() as stack:
            server, env = stack.enter_context(pulse_server(self.folder))
            beatd = stack.enter_context(daemon("play", "--bpm", 600, device="pulse", env=env))

            def restart():
                server.wait()
                stack.enter_context(pulse_server(self.folder))

            self.check_outage(beatd, server.kill, restart)

    def test_it_can_exit_while_the_server_is_gone(self):
        with jack_server(1024) as (server, env):
            with daemon("play", "--bpm", 120, device="system", env=env) as beatd:
                status = beatd.subscribe("status/")
                server.kill()
                receive_until(status, named("device_lost"))
                beatd.process.terminate()
                self.assertEqual(beatd.process.wait(30), 0)

    def test_a_game_follows_the_daemon_that_it_launched(self):
        game = """
import beatd, time
music, runs = beatd.Client.launch("", "--bpm", "600", "--device", "system"), set()
music.on("beat/", lambda beat: runs.add(beat.id[:12]) or print(len(runs), flush=True))
while True:
    music.poll()
    time.sleep(0.01)
"""
        with contextlib.ExitStack() as stack:
            server, env = stack.enter_context(jack_server(1024))
            env = dict(env, PYTHONPATH=ROOT / "clients/python", BEATD_PROGRAM=BIN / "beatd")
            env["BEATD_LIBRARY"] = BUILD / "lib/libbeatd.so"
            command = bounded(sys.executable, "-Bc", game)
            child = stack.enter_context(process(command, env=env, stdout=subprocess.PIPE))
            self.assertEqual(child.stdout.readline(), "1\n")
            server.kill()
            server.wait()
            stack.enter_context(jack_server(1024))
            self.assertIn("2\n", child.stdout)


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
                self.assertLess(position(beatd).seconds, 60)

    def test_a_show_that_no_longer_fits_or_a_damaged_file_still_plays(self):
        with self.play(self.show, "--resume") as beatd:
            beatd.ctl("batch", "state b", "--at", "now", check=True)
        self.write("show.toml", SHOW.replace("segments.b", "segments.c"))
        with self.play(self.show, "--resume") as beatd:
            self.assertIn("starts from the top: there is no state named 'b'", beatd.log)
            self.assertEqual(receive(beatd.subscribe("beat/")).position.segment, "a")
        file = next(self.folder.glob("beatd/resume-*.json"))
        file.write_text(file.read_text()[:40])
        with self.play(self.show, "--resume") as beatd:
            self.assertIn("set aside", beatd.log)
            self.assertEqual(position(beatd).segment, "a")

    def test_music_that_had_ended_starts_again_and_a_missing_disk_loses_nothing(self):
        song = write_clicks(self.folder / "short.wav", 8000, 800, 1)
        for _ in range(2):
            with self.play(song, "--bpm", 120, "--resume") as beatd:
                eventually(lambda: position(beatd).seconds >= 0.09)
        serve = ["serve", "--resume-file", self.folder / "place.json"]
        with daemon(*serve) as beatd:
            beatd.ctl("batch", f"load {self.show}", "seek 90s", check=True)
        self.show.unlink()
        with daemon(*serve) as beatd:
            self.assertIn("no such file", beatd.log)
        self.show.write_text(SHOW)
        with daemon(*serve) as beatd:
            self.assertGreaterEqual(position(beatd).seconds, 90)

    def test_a_file_of_version_1_opens(self):
        text = (ROOT / "tests/samples/resume/version-1.json").read_text()
        file = self.write("place.json", text.replace("/music", str(self.folder)))
        with self.play(self.show, "--resume-file", file) as beatd:
            found = position(beatd)
            self.assertIn("sword", beatd.ctl("list").stdout)
        self.assertEqual((found.state, found.segment, found.speed), (found.PAUSED, "b", 1.5))
        self.assertEqual(found.seconds, 42.5)

    def test_another_kind_of_file_is_never_overwritten(self):
        result = run("beatd", "serve", "--device", "null", "--resume-file", self.show)
        self.assert_fails_with(result, "not a resume file")
        self.assertEqual(self.show.read_text(), SHOW)


if __name__ == "__main__":
    unittest.main()
