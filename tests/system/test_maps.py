"""Maps, charts and tags, through the command line."""

import json
import shutil
import subprocess
import unittest

import numpy as np
from harness import ROOT, Case, json_lines, rendered_left, run, write_clicks

SAMPLES = ROOT / "tests" / "samples"


class Maps(Case):
    def inspect(self, *arguments):
        result = run("beatd", "inspect", "--json", *arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def render(self, *arguments):
        result = run("beatd", "render", *arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json_lines(result.stdout)

    def tagged(self, *tags):
        song = self.folder / "tagged.ogg"
        comments = [word for tag in tags for word in ("-c", tag)]
        clicks = write_clicks(self.folder / "clicks.wav", 48000, 24000, 8)
        subprocess.run(["oggenc", "-Q", *comments, "-o", song, clicks], check=True)
        return song

    def test_a_chart_finds_its_audio_in_any_letter_case(self):
        for name in ("osu/duel.osu", "stepmania/duel.ssc", "chart/duel.chart"):
            chart = shutil.copy(SAMPLES / name, self.folder)
            self.assert_fails_with(run("beatd", "render", chart), "is missing")
            song = write_clicks(self.folder / "duel.wav", 48000, 24000, 8)
            self.assertEqual(self.render(chart, "--watch", "beat/")[0]["frame"], "12000")
            self.assertEqual(self.inspect(chart)["frames"], 192000)
            song.unlink()

    def test_tagged_loop_points_are_used_when_a_loop_is_asked_for(self):
        song = self.tagged("LOOPSTART=48000", "looplength=96000")
        watch = ["--seconds", 6, "--watch", "segment/main/loop/"]
        self.assertEqual(self.render(song, *watch), [])
        for options, frames in (([], [144000, 240000]), (["--ignore-tags"], [192000])):
            seams = self.render(song, "--loop", *watch, *options)
            self.assertEqual([int(seam["frame"]) for seam in seams], frames)

    def test_options_win_over_files_and_files_over_tags(self):
        song, tempo = self.tagged("BPM=99.5"), self.write("tempo.csv", "time,bpm\n0,130\n")
        self.assertEqual(self.inspect(song)["bpm"], 99.5)
        self.assertEqual(self.inspect(song, tempo)["bpm"], 130)
        self.assertEqual(self.inspect(song, tempo, "--bpm", 140)["bpm"], 140)

    def test_an_implausible_tag_is_ignored_with_a_warning(self):
        result = run("beatd", "inspect", "--json", self.tagged("BPM=6"))
        self.assertIsNone(json.loads(result.stdout)["bpm"])
        self.assertIn("not plausible", result.stderr)

    def test_an_mp3_plays_whole_and_aligned(self):
        clicks = write_clicks(self.folder / "clicks.wav", 48000, 24000, 40)
        for options in (["-b", "320"], ["-V2"], ["-t", "-b", "320"], ["-t", "-V2"]):
            song, out = self.folder / "song.mp3", self.folder / "out.wav"
            subprocess.run(["lame", "--quiet", *options, clicks, song], check=True)
            self.render(song, "--bpm", 120, "--out", out)
            left = np.array(rendered_left(out))
            with self.subTest(options):
                self.assertEqual(list(np.flatnonzero(left > 0.5)), list(range(0, 960000, 24000)))

    def test_every_input_written_as_a_show_means_the_same(self):
        folders = "table json pro_tools osu stepmania chart beats midi chunks"
        for folder in f"{folders} reaper live edl subtitles lyrics cue_sheet".split():
            for sample in (SAMPLES / folder).iterdir():
                options = ["--fps", 50, *(["--bpm", 120] if "bars" in sample.name else [])]
                show = self.folder / f"{folder}-{sample.name}.toml"
                run("beatd", "inspect", sample, *options, "--write-show", show, check=True)
                before = self.inspect(sample, *options, "--until", 20)
                after = self.inspect(show, "--until", 20)
                with self.subTest(sample.name):
                    self.assertEqual(rounded(after), rounded(before))

    def test_labels_can_be_read_back_and_replace_no_file(self):
        labels, table = self.folder / "labels.txt", SAMPLES / "table/audacity.txt"
        run("beatd", "inspect", table, "--write-labels", labels, check=True)
        self.assertEqual(labels.read_text().splitlines()[1], "8.000000\t16.000000\tChorus")
        self.assertEqual(self.inspect(labels)["cues"][2], self.inspect(table)["cues"][2])
        self.assert_fails_with(run("beatd", "inspect", table, "--write-labels", labels), "exists")


def rounded(report):
    text = json.dumps({**report, "file": "", "sample_rate": 0, "difficulties": []}, sort_keys=True)
    return json.loads(text, parse_float=lambda x: round(float(x), 6))


if __name__ == "__main__":
    unittest.main()
