"""JACK and PulseAudio servers that go and come back."""

import contextlib
import os
import signal
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import BIN, BUILD, ROOT, Case, Event, bounded, daemon, eventually
from harness import named, process, read_until, receive, receive_until, write_clicks
from sound_servers import jack_server, pulse_server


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
        self.assertEqual(beatd.position().seconds, halt.position.seconds)
        # A socket subscribes again after a restart only while its program is reading it.
        with ThreadPoolExecutor() as beside:
            beside.submit(bring_back)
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
            eventually(lambda: beatd.position().seconds >= 500)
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


if __name__ == "__main__":
    unittest.main()
