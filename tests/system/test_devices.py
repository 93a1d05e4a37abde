"""Sound cards and desktop sound servers, with no options, as they come and go."""

import contextlib
import os
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

from harness import BIN, BUILD, NO_PRIORITY, ROOT, Case, Event, bounded, daemon, eventually, named
from harness import process, read_until, receive_until
from mocks import Card, with_cards, write_tone
from sound_servers import pipewire_server, realtime_kit


def processor_seconds(child):
    fields = Path(f"/proc/{child.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Cards(Case):
    def setUp(self):
        super().setUp()
        self.usb, self.hdmi = Card(self.folder / "usb"), Card(self.folder / "hdmi")
        self.old = Card(self.folder / "old", 44100)
        self.env = with_cards(self.folder, default=self.usb, sysdefault=self.hdmi, old=self.old)
        self.song = write_tone(self.folder / "song.wav", 440, 300)

    def play(self, *options, device=""):
        arguments = "play", self.song, "--bpm", 600, *options
        return self.enterContext(daemon(*arguments, device=device, env=self.env))

    def assert_no_beat_is_lost_or_doubled(self, events):
        indexes = [event.index for event in events if event.kind == Event.BEAT]
        self.assertEqual(indexes, list(range(indexes[0], indexes[0] + len(indexes))))

    def test_a_command_moves_the_sound_within_one_run(self):
        beatd = self.play()
        self.usb.wait_for_pitch(440)
        events = self.enterContext(beatd.subscribe("status/", "beat/"))
        seen = receive_until(events, lambda event: event.kind == Event.BEAT)
        self.assert_fails_with(beatd.ctl("device", "no such card"), "no output device named like")
        self.assert_fails_with(beatd.ctl("device", f"file:{self.folder}/made,raw"), "no output")
        self.assertFalse((self.folder / "made").exists())
        for name in ("sysd", "null", "default"):
            beatd.ctl("device", name, check=True)
            seen += receive_until(events, named("device_changed"))
            if name != "null":
                (self.hdmi if name == "sysd" else self.usb).wait_for_pitch(440)
        seen += receive_until(events, lambda event: event.kind == Event.BEAT)
        moves = [event.payload["device"] for event in seen if event.name == "device_changed"]
        self.assertEqual(moves, ["sysdefault", "null", "default"])
        self.assertEqual(len({event.run_id for event in seen}), 1)
        self.assert_no_beat_is_lost_or_doubled(seen)

    def test_a_card_of_another_rate_takes_over_and_is_resumed_on(self):
        place = "--resume-file", self.folder / "place.json"
        beatd = self.play(*place)
        beatd.ctl("seek", "100s", check=True)
        beatd.ctl("device", "old", check=True)
        self.old.wait_for_pitch(440)
        self.assertEqual(beatd.status().sample_rate, 44100)
        self.assertGreater(beatd.position().seconds, 100)
        beatd.process.terminate()
        beatd.process.wait()
        self.old.unplug()
        beatd = self.play(*place)
        self.assertFalse(beatd.status().device_running)
        self.old.plug_in()
        self.old.wait_for_pitch(440)
        eventually(lambda: beatd.position().seconds > 100)
        beatd.process.terminate()
        beatd.process.wait()
        self.play(*place, device="sysdefault")
        self.hdmi.wait_for_pitch(440)

    def test_a_show_waits_quietly_for_its_own_card(self):
        beatd = self.play()
        events = self.enterContext(beatd.subscribe("status/", "beat/"))
        self.usb.unplug()
        seen = receive_until(events, named("device_lost"))
        time.sleep(1.5)
        halt, used = beatd.position().seconds, processor_seconds(beatd.process)
        time.sleep(2)
        self.assertLess(processor_seconds(beatd.process) - used, 0.5)
        self.assertEqual((beatd.position().seconds, beatd.status().device), (halt, "default"))
        self.usb.plug_in()
        seen += receive_until(events, named("device_back"))
        self.usb.wait_for_pitch(440)
        seen += receive_until(events, lambda event: event.kind == Event.BEAT)
        self.assert_no_beat_is_lost_or_doubled(seen)
        self.assertEqual((self.hdmi.folder / "played").read_bytes().strip(b"\0"), b"")
        beatd.process.terminate()
        self.assertLess(len(beatd.process.stderr.read()), 2000)

    def test_a_suspended_card_comes_back(self):
        beatd = self.play()
        events = self.enterContext(beatd.subscribe("status/"))
        for _ in range(2):
            self.usb.suspend()
            eventually(lambda: not (self.usb.folder / "suspend").exists())
            receive_until(events, named("device_back"))
            self.usb.wait_for_pitch(440)

    def test_it_can_keep_time_then_move_to_the_default_and_then_go_back(self):
        beatd = self.play("--when-lost", "continue", device="sysdefault")
        events = self.enterContext(beatd.subscribe("status/", "beat/"))
        seen = receive_until(events, lambda event: event.kind == Event.BEAT)
        for card in (self.usb, self.old, self.hdmi):
            card.unplug()
        seen += receive_until(events, named("device_lost"))
        silent_from = beatd.position().seconds
        seen += receive_until(events, lambda event: event.position.seconds > silent_from + 1)
        self.assertIn("IN PLACE OF sysdefault", beatd.ctl("status").stdout)
        self.usb.plug_in()
        self.usb.wait_for_pitch(440)
        self.hdmi.plug_in()
        self.hdmi.wait_for_pitch(440)
        seen += receive_until(events, lambda event: event.payload.get("device") == "sysdefault")
        self.assert_no_beat_is_lost_or_doubled(seen)

    def test_a_launched_game_goes_on_when_its_headphones_are_pulled(self):
        game = f"""
import beatd
music = beatd.Client.launch({str(self.song)!r}, "--bpm", "600")
music.on("beat/", lambda beat: print(beat.index, flush=True))
music.run()
"""
        env = dict(self.env, PYTHONPATH=ROOT / "clients/python", BEATD_PROGRAM=BIN / "beatd")
        env["BEATD_LIBRARY"] = BUILD / "lib/libbeatd.so"
        with process(
            bounded(sys.executable, "-Bc", game), env=env, stdout=subprocess.PIPE
        ) as child:
            first = int(child.stdout.readline())
            self.usb.unplug()
            beats = [int(child.stdout.readline()) for _ in range(30)]
            self.hdmi.wait_for_pitch(440)
        self.assertEqual(beats, list(range(first + 1, first + 31)))

    def test_the_buffer_grows_after_repeated_dropouts_and_says_so(self):
        beatd = self.play()
        first = beatd.status().block_frames

        def hiccup():
            beatd.process.send_signal(signal.SIGSTOP)
            time.sleep(0.1)
            beatd.process.send_signal(signal.SIGCONT)
            time.sleep(0.4)
            return beatd.status().block_frames > first

        events = self.enterContext(beatd.subscribe("status/"))
        eventually(hiccup)
        receive_until(events, named("buffer_grown"))
        read_until(beatd.process.stderr, "the buffer grows")
        self.usb.wait_for_pitch(440)

    def test_realtime_kit_is_asked_for_the_threads_that_carry_sound_and_events(self):
        with realtime_kit(self.folder) as (kit, variable):
            options = {"device": "", "env": self.env | variable, "prefix": NO_PRIORITY}
            with daemon("play", "--bpm", 120, **options) as beatd:
                asked = {kit.stdout.readline().strip() for _ in range(3)}
                if os.geteuid() == 0:  # Otherwise the stand-in cannot grant it.
                    eventually(lambda: beatd.status().realtime_audio)
        self.assertEqual(asked, {"beatd-audio 3", "beatd-events 2", "1/ZMQbg/IO/0 1"})


class PipeWire(Case):
    def test_the_stream_has_the_servers_rate_and_at_least_its_cycle(self):
        for plugin, quantum, rate in (("pipewire", 2048, 44100), ("pulse", 1024, 48000)):
            with pipewire_server(self.folder, quantum, plugin, rate) as (_, env):
                with daemon("play", "--bpm", 120, device="", env=env) as beatd:
                    status = beatd.status()
            self.assertEqual((status.device, status.sample_rate), ("default", rate))
            self.assertGreaterEqual(status.block_frames, quantum)

    def test_it_goes_on_after_a_restart(self):
        for plugin in ("pipewire", "pulse"):
            with contextlib.ExitStack() as stack, contextlib.ExitStack() as first:
                _, env = first.enter_context(pipewire_server(self.folder, 1024, plugin))
                beatd = stack.enter_context(daemon("play", "--bpm", 600, device="", env=env))
                events = stack.enter_context(beatd.subscribe("status/", "beat/"))
                first.close()
                receive_until(events, named("device_lost"))
                stack.enter_context(pipewire_server(self.folder, 2048, plugin))
                receive_until(events, named("device_back"))
                receive_until(events, lambda event: event.kind == Event.BEAT)
                self.assertEqual(beatd.status().device, "default")


if __name__ == "__main__":
    unittest.main()
