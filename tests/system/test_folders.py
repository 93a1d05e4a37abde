"""A song is read the same way alone, in a folder, by `inspect` and by `analyze`."""

import json
import shutil
import subprocess
import sys
import unittest

from harness import ROOT, Case, daemon, eventually, json_lines, run, write_clicks

sys.path.insert(0, str(ROOT / "scripts"))
from demo_music import Track  # noqa: E402

SAMPLES = ROOT / "tests" / "samples"


class Songs(Case):
    def audio(self, name):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return write_clicks(self.folder / name, 8000, 4000, 6)

    def render(self, song, topic, *options):
        result = run("beatd", "render", song, "--watch", topic, *options)
        self.assertEqual(result.returncode, 0, result.stderr)
        events = json_lines(result.stdout)
        return [(event["name"], int(event["frame"]) / 48000) for event in events], result.stderr

    def names(self, *options):
        entries, log = self.render(self.folder, "segment/main/entry/", "--no-analysis", *options)
        return [name.removeprefix("entry/") for name, _ in entries], log


class CueSheets(Songs):
    def test_every_command_takes_the_sheet_beside_a_song_with_its_warnings(self):
        song = self.audio("Song.wav")
        self.write("SONG.CSV", "name,time\nhit,1\nbad,soon\nlate,50\nbars,bar 2\nback,2\n")
        for source in (song, self.folder):
            cues, log = self.render(source, "cue/")
            self.assertEqual(cues, [("hit", 1), ("back", 2)])
            logs = [log]
            for command in ("inspect", "analyze"):
                result = run("beatd", command, "--json", source, check=True)
                names = [cue["name"] for cue in json.loads(result.stdout)["cues"]]
                self.assertEqual(names, ["hit", "back", "late"])
                logs.append(result.stderr)
            for log in logs:
                self.assertRegex(log, r"CSV:3: 'soon'(.|\n)*CSV:5: cues in bars(.|\n)*'late'")
        self.assertIn("exists", run("beatd", "analyze", song, "--bpm", 120, "--save").stderr)

    def test_sheets_are_found_across_accents_and_a_stray_one_is_named(self):
        for song, sheet in (("été", "ÉTÉ"), ("Caf\u00e9", "Cafe\u0301"), ("z", "z - Sheet1")):
            self.audio(f"{song}.wav")
            self.write(f"{sheet}.csv", "name,time,end\nhit,1,TBD\nback,2,1\n")
        cues, log = self.render(self.folder, "cue/", "--bpm", 120, "--time-column", "Go")
        self.assertEqual([time for _, time in cues], [1, 2, 4, 5])
        self.assertIn("Sheet1.csv: no song", log)

    def test_a_named_map_replaces_the_sheet_and_must_be_right(self):
        song, sheet = self.audio("a.wav"), self.write("a.csv", "hit,1\n")
        self.assertEqual(self.render(song, "cue/", "--map", sheet)[0], [("hit", 1)])
        self.assertEqual(self.render(sheet, "cue/")[0], [("hit", 1)])
        bars = self.write("bars.csv", "hit,bar 2\n")
        self.assert_fails_with(run("beatd", "render", song, "--map", bars), "not a guess")
        cues, log = self.render(song, "cue/", "--map", bars, "--bpm", 120)
        self.assertEqual(cues, [("hit", 2)])
        self.assertIn("a.csv: it is not used", log)

    def test_a_song_plays_without_a_sheet_that_cannot_be_used(self):
        self.audio("a.wav")
        for text in ("time,bpm\n0,120\nsoon,90\n", "name,time\n", "hit,00:00:01:00\n"):
            self.write("a.csv", text)
            names, log = self.names()
            self.assertEqual(names, ["a"])
            self.assertRegex(log, "a.csv.*plays without this cue sheet")

    def test_a_stored_show_keeps_its_cues_in_bars(self):
        Track(8, 120).drums().save(self.folder / "a.wav")
        show = self.write(
            "a.toml", "[segments.a]\naudio = 'a.wav'\ncues = [{name='x', at='bar 2'}]"
        )
        cues, log = self.render(show, "cue/")
        self.assertEqual([name for name, _ in cues], ["x"])
        self.assertIn("may be misplaced", log)


class Folders(Songs):
    def test_songs_come_in_natural_order_and_none_vanishes(self):
        for name in ("10 b.wav", "6 a.WAV", "Disc 2/x.wav", "disc 11/y.wav", "take.wav.bak"):
            self.audio(name)
        for name in ("tune.xm", "broken.m4a", "notes.txt", "._6 a.wav"):
            self.write(name, "text")
        names, log = self.names("--bpm", 120)
        self.assertEqual(names, ["6 a", "10 b", "x", "y"])
        left_out = [line.split(": ")[2].split("/")[-1] for line in log.splitlines()]
        self.assertEqual(sorted(left_out), ["broken.m4a", "take.wav.bak", "tune.xm"])

    def test_a_folder_with_a_chart_is_one_song_named_by_its_title(self):
        for name in "1/duel 1/soft-hitclap 2/Duel 2/preview 3/song 3/guitar 3/crowd 4/song".split():
            self.audio(f"{name}.wav")
        hard = (SAMPLES / "osu/mania.osu").read_text()
        self.write("1/a.osu", hard.replace("Hard", "Easy").replace("448,", "0,"))
        self.write("1/b.osu", hard)
        shutil.copy(SAMPLES / "stepmania/notes.sm", self.folder / "2/x.sm")
        chart = (SAMPLES / "chart/notes.chart").read_text()
        self.write("3/Notes.Chart", chart.replace("Res", 'MusicStream = "C:\\old\\a.ogg"\nRes'))
        self.write("3/song.ini", "[song]\nname = Rematch\n")
        shutil.copy(SAMPLES / "midi/notes.mid", self.folder / "4")
        names, log = self.names()
        self.assertEqual(names, ["Duel", "Duel (2)", "Rematch", "4"])
        for extra in ("soft-hitclap.wav", "preview.wav", "crowd.wav"):
            self.assertIn(extra, log)
        cues, _ = self.render(
            self.folder, "cue/main/note/3/", "--notes", "all", "--difficulty", "hard"
        )
        self.assertEqual([time for _, time in cues], [0.5, 3.5, 6.5, 9.5])
        report = json.loads(run("beatd", "inspect", "--json", self.folder / "1").stdout)
        self.assertEqual(
            (report["difficulties"], report["preview_seconds"]), (["Easy", "Hard"], 1.5)
        )

    def test_a_chart_among_other_songs_takes_only_its_own(self):
        for name in ("a.wav", "b.wav", "c.wav"):
            self.audio(name)
        self.write("b.sm", "#TITLE:Bee;#BPMS:0=120;")
        self.write("c.sm", "#BPMS:0=fast;")
        names, log = self.names()
        self.assertEqual(names, ["a", "Bee", "c"])
        self.assertIn("'fast'", log)

    def test_an_empty_set_says_why(self):
        self.write("a.sm", "#MUSIC:gone.ogg;#BPMS:0=120;")
        self.assert_fails_with(run("beatd", "render", self.folder), "'gone.ogg' is missing")

    def test_a_resume_file_that_calls_its_songs_notes_still_opens(self):
        for name in ("10", "6"):
            self.audio(f"set/{name}/song.wav")
            shutil.copy(SAMPLES / "midi/notes.mid", self.folder / "set" / name)
        load = {"path": str(self.folder / "set"), "map_options": {}}
        cursor = {"playlist": "playlist", "item": "notes (2)", "position": "1", "picks": [0, 1]}
        player = {"name": "main", "load": load, "play_state": "PAUSED", "state": "playlist"}
        player |= {"segment": "notes (2)", "seconds": 2, "speed": 1, "gain": 1}
        player["cursor"] = {**cursor, "length": 2}
        saved = self.write(
            "saved.json", json.dumps({"beatd_resume_version": 1, "players": [player]})
        )
        with daemon("serve", "--resume-file", saved) as beatd:
            eventually(lambda: beatd.position().segment)
            self.assertEqual((beatd.position().segment, beatd.position().seconds), ("6", 2))
            beatd.ctl("resume", check=True)
            eventually(lambda: beatd.position().segment == "10")


class TempoTags(Songs):
    def tagged(self, name, tag, bpm, bars, delay=0.0, seconds=None):
        track = Track(bars, bpm).drums().tune(2)
        track.samples[:0] = [0.0] * round(delay * 44100)
        del track.samples[round(seconds * 44100) if seconds else len(track.samples) :]
        track.save(self.folder / "source.wav")
        song = self.folder / "set" / name
        song.parent.mkdir(exist_ok=True)
        command = ["flac", "-s", "-f", "-T", f"BPM={tag}", "-o", song, self.folder / "source.wav"]
        subprocess.run(command, check=True)
        return song

    def test_a_tag_is_only_a_hint(self):
        # The second is whole beats long, as any song of 16 s at 120 BPM is.
        for bpm, bars, seconds in ((135.11, 32, None), (120, 8, 16)):
            song = self.tagged("a.flac", round(bpm), bpm, bars, 0.208, seconds)
            beats, log = self.render(song, "beat/")
            self.assertIn(f"tagged {round(bpm)} BPM", log)
            for index in (0, len(beats) - 2):
                self.assertAlmostEqual(beats[index][1], 0.208 + index * 60 / bpm, delta=0.012)
            for command in ("inspect", "analyze"):
                report = json.loads(run("beatd", command, "--json", song).stdout)
                self.assertAlmostEqual(report["beats"][9]["seconds"], beats[9][1], delta=1e-4)
        bars = self.write("bars.csv", "hit,bar 2\n")
        for options in ([], ["--no-analysis"]):
            song = self.tagged("a.flac", 120, 120, 8, 0.208)
            result = run("beatd", "render", song, "--map", bars, *options)
            self.assert_fails_with(result, "not a guess")

    def test_a_loop_of_whole_beats_starts_on_its_first_sample(self):
        song, bars = self.tagged("a.flac", 150, 150, 2), self.write("bars.csv", "hit,bar 2\n")
        self.assertEqual(self.render(song, "cue/", "--map", bars), ([("hit", 1.6)], ""))

    def test_a_later_song_of_a_live_set_has_the_same_grid(self):
        self.tagged("a.flac", 150, 150, 2)
        song = self.tagged("b.flac", 70, 140, 8, 0.208)
        alone = json.loads(run("beatd", "inspect", "--json", song).stdout)["bpm"]
        with daemon("play", song.parent) as beatd:
            beatd.ctl("state", "b", "--at", "now", check=True)
            eventually(lambda: beatd.position().bpm == alone == 70)


if __name__ == "__main__":
    unittest.main()
