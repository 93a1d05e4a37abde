"""Real playback through PortAudio, on a JACK server of our own."""

import subprocess
import unittest

from harness import BIN, REAL_SONG, Case, daemon, json_lines, receive
from harness import run, write_clicks
from sound_servers import jack_server


class ThroughJack(Case):
    def setUp(self):
        super().setUp()
        _, self.env = self.enterContext(jack_server(1024))

    def play(self, *arguments):
        return daemon("play", *arguments, device="system", env=self.env)

    def test_a_real_song_plays_and_nothing_else_is_printed(self):
        self.assertIn("system", run("beatd", "devices", env=self.env).stdout)
        with self.play(REAL_SONG, "--bpm", 140) as beatd:
            subscriber = beatd.subscribe("beat/")
            beats = [receive(subscriber) for _ in range(4)]
            status = beatd.ask(status={}).status
            beatd.process.terminate()
            self.assertEqual(beatd.process.wait(30), 0)
            self.assertEqual(len((beatd.log + beatd.process.stderr.read()).splitlines()), 1)
        self.assertEqual((status.device, status.block_frames), ("system", 1024))
        self.assertFalse(status.latency_estimated)
        for before, after in zip(beats, beats[1:]):
            self.assertAlmostEqual(after.frame - before.frame, 48000 * 60 / 140, delta=1)

    def test_the_sound_reaches_another_jack_client(self):
        song = write_clicks(self.folder / "clicks.wav", 48000, 4800, 4)
        with self.play(song, "--bpm", 600, "--loop"):
            command = [BIN / "jack_listener", "2"]
            heard = subprocess.run(command, env=self.env, capture_output=True, timeout=60)
        self.assertGreater(len(json_lines(heard.stdout)[0]["clicks"]), 0)

    def test_an_unknown_device_is_one_clear_line(self):
        endpoints = ["--events", "tcp://127.0.0.1:*", "--control", "tcp://127.0.0.1:*"]
        result = run("beatd", "serve", "--device", "no such card", *endpoints, env=self.env)
        self.assert_fails_with(result, "--device null")


if __name__ == "__main__":
    unittest.main()
