"""`beatd render` and `beatd inspect`."""

import json
import subprocess
import sys
import unittest

import numpy
from harness import REAL_SONG, ROOT, Case, json_lines, run, write_clicks


def left_channel(path):
    data = path.read_bytes()
    return numpy.frombuffer(data, "<f4", offset=data.index(b"data") + 8)[::2]


class Offline(Case):
    def test_rendered_clicks_lie_on_their_events(self):
        song = write_clicks(self.folder / "clicks.wav", 44100, 22050, 8)
        script = self.write(
            "script.txt",
            "# Out of order, on purpose.\n6.1 seek 1.2s\n1.3 speed 1.5\n2.2 pause\n2.7 resume\n",
        )
        out = self.folder / "out.wav"
        options = ["--bpm", 120, "--loop", "--declick", "0s", "--seconds", 10, "--watch", "beat/"]
        for block in (64, 441, 1024):
            result = run(
                "beatd",
                "render",
                song,
                *options,
                "--script",
                script,
                "--block",
                block,
                "--out",
                out,
            )
            frames = [int(event["frame"]) for event in json_lines(result.stdout)]
            audio = left_channel(out)
            loud = numpy.flatnonzero(audio > 0.35)
            self.assertEqual(len(audio), 480000)
            self.assertEqual(len(frames), 16 + 12)
            self.assertEqual(1 + numpy.count_nonzero(numpy.diff(loud) > 1), len(frames))
            self.assertLessEqual(max(numpy.abs(loud - frame).min() for frame in frames), 1)

    def test_a_render_prints_the_same_bytes_every_time_and_at_any_block_size(self):
        payload = ", ".join(f"key{i} = {i}" for i in range(12))
        show = self.write(
            "show.toml",
            "[segments.a]\nbpm = 120\nexit = 'bar 2'\nloop = true\n"
            f"cues = [{{name = 'x', at = '1s', payload = {{{payload}}}}}]",
        )
        script = self.write("script.txt", "3.3 stop --at bar\n3.6 cancel 2\n47.1 speed 2\n")
        options = [show, "--seconds", 100, "--script", script]
        outputs = {run("beatd", "render", *options, "--block", n).stdout for n in (512, 512, 441)}
        self.assertEqual(len(outputs), 1)
        self.assertIn('"key11":"11"', outputs.pop())

    def test_a_folder_renders_like_the_show_that_is_written_from_it(self):
        (self.folder / "set").mkdir()
        for name, clicks in (("one", 3), ("two", 2)):
            write_clicks(self.folder / f"set/{name}.wav", 44100, 22050, clicks)
        self.write("set/two.csv", "drop,0.5\n")
        music = [self.folder / "set", "--bpm", 120, "--wait", "250ms"]
        run("beatd", "inspect", *music, "--write-show", self.folder / "set.toml", check=True)
        events = run("beatd", "render", *music, check=True).stdout
        self.assertEqual(run("beatd", "render", self.folder / "set.toml").stdout, events)
        named = [(each["name"], int(each["frame"])) for each in json_lines(events) if each["name"]]
        self.assertIn(("drop", 108000), named)
        self.assertEqual(named[-1], ("end/two", 132000))

    def test_a_real_song_is_understood(self):
        cues = self.write("cues.csv", "name,time,end\nsolo,bar 3,bar 5\n")
        report = json.loads(run("beatd", "inspect", REAL_SONG, cues, "--bpm", 140, "--json").stdout)
        self.assertEqual((report["sample_rate"], report["frames"]), (44100, 7711192))
        self.assertEqual(report["beats"][7], {"seconds": 3, "bar": 2, "beat_in_bar": 4})
        self.assertEqual(report["quarters"][140], 60)
        self.assertAlmostEqual(report["cues"][0]["duration_seconds"], 8 * 60 / 140)

    def test_the_demo_music_is_made_and_understood(self):
        subprocess.run([sys.executable, ROOT / "scripts/demo_music.py", self.folder], check=True)
        result = run("beatd", "inspect", self.folder / "demo.wav", self.folder / "demo.csv")
        self.assertEqual(result.stderr, "")
        self.assertIn("120 BPM", result.stdout)

    def test_the_example_show_plays(self):
        music = self.folder / "build/demo"
        subprocess.run([sys.executable, ROOT / "scripts/demo_music.py", music], check=True)
        (self.folder / "config").mkdir()
        show = self.write("config/duel.toml", (ROOT / "config/duel.toml").read_text())
        script = self.write("script.txt", "1 param danger 1\n1.5 state combat\n5 stinger whoosh\n")
        result = run("beatd", "render", show, "--seconds", 7, "--script", script, "--watch", "cue/")
        cues = [(cue["name"], int(cue["frame"])) for cue in json_lines(result.stdout)]
        self.assertEqual(cues, [("windup", 240000), ("attack/sword", 307200)])

    def test_bad_input_is_one_clear_line(self):
        song = write_clicks(self.folder / "clicks.wav", 48000, 24000, 2)
        for arguments, words in (
            (["gone.ogg"], "gone.ogg: no such file"),
            ([__file__], "not audio"),
            ([], "nothing to play"),
            (["--bpm", 0], "1 to 10000 BPM"),
            (["--bpm", "nan"], "not a tempo"),
            (["--bpm", 120, "--meter", "4/5"], "lower number"),
            (["--bpm", 120, "--first-downbeat", 3], "give a unit"),
            (["--bpm", 120, "--watch", "boat/"], "not a kind of event"),
            ([song, "--bpm", 120, "--out", song], "would overwrite"),
            (
                [song, "--bpm", 120, "--script", self.write("s", "\n0.1 seek 9s")],
                "s:2: cannot seek",
            ),
        ):
            self.assert_fails_with(run("beatd", "render", "--seconds", 1, *arguments), words)


if __name__ == "__main__":
    unittest.main()
