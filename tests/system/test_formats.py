"""Audio of every kind plays whole and in place, or says why not."""

import json
import os
import random
import shutil
import subprocess
import unittest

import numpy as np
from harness import Case, daemon, json_lines, receive, rendered_left, run, write_clicks

RATE = 48000
PERIOD = RATE // 2
PICTURE = ["-f", "lavfi", "-i", "color=s=32x32:d=4:r=25"]


class Formats(Case):
    def setUp(self):
        super().setUp()
        self.clicks = write_clicks(self.folder / "clicks.wav", RATE, PERIOD, 8)

    def tool(self, *command, **options):
        return subprocess.run(list(map(str, command)), check=True, cwd=self.folder, **options)

    def ffmpeg(self, name, *options, before=()):
        self.tool("ffmpeg", "-v", "error", *before, "-i", self.clicks, *options, self.folder / name)
        return self.folder / name

    def lame(self, name, *options):
        self.tool("lame", "--quiet", *options, self.clicks, name)
        return self.folder / name

    def render(self, song, *options):
        """The frames of the beats, the left channel, and the log."""
        out = self.folder / "out.wav"
        result = run("beatd", "render", song, "--out", out, "--watch", "beat/", *options)
        self.assertEqual(result.returncode, 0, result.stderr)
        beats = [int(beat["frame"]) for beat in json_lines(result.stdout)]
        return beats, np.array(rendered_left(out)), result.stderr

    def assert_clicks_on(self, beats, left):
        self.assertGreater(len(beats), 3)
        for beat in beats:
            around = left[beat - PERIOD // 2 : beat + PERIOD // 2]
            self.assertAlmostEqual(np.argmax(around), PERIOD // 2, delta=2, msg=beat)

    def inspect(self, *arguments):
        result = run("beatd", "inspect", "--json", "--bpm", 120, *arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout), result.stderr

    def test_a_click_through_ffmpeg_is_on_its_beat(self):
        songs = [self.ffmpeg(name) for name in ("a.m4a", "a.aac", "-a b;$c.m4a")]
        songs += [self.ffmpeg("a.mka", "-c:a", "aac"), self.ffmpeg("b.m4a", "-c:a", "alac")]
        songs += [self.ffmpeg("c.m4a", "-ac", 6), self.ffmpeg("a.oga", "-c:a", "flac")]
        songs += [self.ffmpeg(f"v.{kind}", before=PICTURE) for kind in ("mp4", "mov", "webm")]
        for song in songs:
            with self.subTest(song.name):
                beats, left, log = self.render(song, "--bpm", 120)
                self.assert_clicks_on(beats[1:8], left)
                # Only a newer ffmpeg writes Matroska's CodecDelay element.
                unstated = song.suffix == ".mka" and b"\x56\xaa\x84" not in song.read_bytes()[:1024]
                self.assertEqual("delay" in log, song.suffix == ".aac" or unstated, log)
                if song.suffix in (".m4a", ".mp4", ".mov"):
                    self.assertEqual(self.inspect(song)[0]["frames"], 8 * PERIOD)

    def test_sound_that_starts_after_its_picture_keeps_its_place(self):
        video = self.ffmpeg("v.mkv", "-c:a", "flac", before=[*PICTURE, "-itsoffset", 1])
        left = self.render(video, "--bpm", 120)[1]
        self.assertEqual(np.flatnonzero(left > 0.5)[0], RATE)

    def test_what_ffmpeg_cannot_play_is_explained(self):
        song, mute = self.ffmpeg("a.m4a"), self.ffmpeg("v.mp4", "-an", before=PICTURE)
        bare = dict(os.environ, PATH=self.folder)
        self.assert_fails_with(run("beatd", "render", song, env=bare), "install ffmpeg")
        self.assertIn("install ffmpeg", run("beatd", "inspect", self.folder, env=bare).stderr)
        self.assert_fails_with(run("beatd", "render", mute), "no sound track")
        song.write_bytes(song.read_bytes()[:2000])
        self.assert_fails_with(run("beatd", "render", song), "ffmpeg cannot decode it")

    def test_ffmpeg_opens_only_the_file_that_was_checked(self):
        (self.folder / "media").mkdir()
        song = shutil.copy(self.ffmpeg("private.m4a"), self.folder / "media/song.m4a")
        playlist = self.write("media/list.m4a", "ffconcat version 1.0\nfile link.m4a\n")
        (self.folder / "media/link.m4a").symlink_to(self.folder / "private.m4a")
        with daemon("serve", "--media", self.folder / "media") as beatd:
            load = "load", "--bpm", 600
            self.assert_fails_with(beatd.ctl(*load, playlist), "not audio")
            self.assert_fails_with(beatd.ctl(*load, song.with_stem("link")), "media folders")
            with beatd.subscribe("beat/") as beats:
                beatd.ctl(*load, song, check=True)
                self.assertEqual(receive(beats).position.segment, "song")

    def test_a_chained_ogg_plays_every_link_or_says_why_not(self):
        noise = random.Random(1).randbytes(RATE * 2 * 30)
        self.tool("oggenc", "-Q", "-r", "-C", 1, "-R", RATE, "-o", "long.ogg", "-", input=noise)
        self.tool("oggenc", "-Q", "-o", "a.ogg", self.clicks)
        self.tool("oggenc", "-Q", "--resample", 8000, "-o", "slow.ogg", self.clicks)
        self.tool("opusenc", "--quiet", self.clicks, "a.opus")
        chain = self.folder / "chain.ogg"
        for links, seconds, words in (
            ("a.ogg a.ogg a.opus", 12, ""),
            ("long.ogg a.ogg", 34, ""),
            ("long.ogg long.ogg", 60, ""),
            ("a.ogg slow.ogg", 4, "8000 Hz"),
        ):
            chain.write_bytes(b"".join((self.folder / name).read_bytes() for name in links.split()))
            beats, left, log = self.render(chain, "--bpm", 120)
            self.assertAlmostEqual(len(left), seconds * RATE, delta=1, msg=links)
            self.assertEqual(bool(log), bool(words), log)
            self.assertIn(words, log)
            if seconds in (12, 34):
                self.assert_clicks_on(beats[-6:], left)

    def test_a_damaged_mp3_plays_on_in_time(self):
        for options in (["-b", 128], ["-t", "-b", 128]):
            for seed in range(4):
                song = self.lame("a.mp3", *options)
                data = bytearray(song.read_bytes())
                data[10_000:14_096] = random.Random(seed).randbytes(4096) if seed else bytes(4096)
                song.write_bytes(data)
                beats, left, log = self.render(song, "--bpm", 120)
                with self.subTest((options, seed)):
                    self.assertIn("damaged at 0:00.", log)
                    self.assert_clicks_on(beats[3:8], left)

    def test_joined_mp3s_are_not_called_damaged(self):
        song = self.lame("a.mp3", "-t", "--add-id3v2", "--tt", "x" * 2000)
        song.write_bytes(2 * song.read_bytes())
        report, log = self.inspect(song)
        self.assertEqual((round(report["frames"] / RATE), log), (8, ""))

    def test_only_a_cut_wav_is_called_truncated(self):
        piped = self.folder / "piped.wav"
        with piped.open("wb") as out:
            self.tool("ffmpeg", "-v", "error", "-i", self.clicks, "-f", "wav", "pipe:1", stdout=out)
        large = self.ffmpeg("large.wav", "-rf64", "always")
        sized = self.folder / "sized.wav"
        stated = (16 * PERIOD).to_bytes(4, "little")
        sized.write_bytes(large.read_bytes().replace(b"data\xff\xff\xff\xff", b"data" + stated))
        for song in (piped, large, sized):
            report, log = self.inspect(song)
            self.assertEqual((report["frames"], log), (8 * PERIOD, ""), song)
        for song in (self.clicks, large, sized):
            os.truncate(song, 50_000)
            self.assertIn("truncated", self.inspect(song)[1])

    def test_an_opus_loop_names_its_rate_and_takes_another(self):
        source = write_clicks(self.folder / "source.wav", 44100, 22050, 8)
        self.tool("opusenc", "--quiet", "--comment", "LOOP-START=44100", source, "a.opus")
        report, log = self.inspect(self.folder / "a.opus")
        self.assertEqual(report["loop"]["start_frame"], 48000)
        self.assertIn("at 44100 Hz", log)
        report, log = self.inspect(self.folder / "a.opus", "--map-rate", 48000)
        self.assertEqual((report["loop"]["start_frame"], log), (44100, ""))

    def test_charts_keep_their_games_time_in_an_mp3(self):
        # In frames: the encoder's and the decoder's delay, and the frame with the Info header.
        for options, stepmania, osu in (
            ("-b128", 1105 + 1152, 0),
            ("-V2", 1105, 0),
            ("-t", 1105, 1105),
        ):
            self.lame("a.mp3", options)
            points = f"[TimingPoints]\n{1000 * osu / RATE},500"
            for chart in (
                self.write("a.sm", f"#MUSIC:a.mp3;#OFFSET:{-stepmania / RATE};#BPMS:0=120;"),
                self.write(
                    "a.osu", f"osu file format v14\n[General]\nAudioFilename:a.mp3\n{points}"
                ),
            ):
                with self.subTest((options, chart.name)):
                    beats, left, _ = self.render(chart)
                    self.assert_clicks_on(beats[1:8], left)


if __name__ == "__main__":
    unittest.main()
