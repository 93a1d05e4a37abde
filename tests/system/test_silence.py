"""Sound that should be there and is not is announced, spares other players, and mends itself."""

import fcntl
import os
import resource
import shutil
import subprocess
import time
import unittest

from harness import REAL_SONG, Case, daemon, eventually, named, receive_until, run
from mocks import Card, mock_disk, with_cards, write_tone


class WithCard(Case):
    def setUp(self):
        super().setUp()
        self.card = Card(self.folder / "card")
        self.env = with_cards(self.folder, default=self.card)

    def play(self, *arguments):
        beatd = self.enterContext(daemon("play", *arguments, device="", env=self.env))
        self.news = self.enterContext(beatd.subscribe("status/"))
        return beatd

    def wait_for_silence(self, player, words):
        def tells(event):
            return event.name == "sound_lost" and words in event.payload["cause"]

        event = receive_until(self.news, tells)[-1]
        self.assertEqual(event.payload["player"], player)
        return event


class Log(WithCard):
    def fill_the_log(self, beatd):
        cut = write_tone(self.folder / ("x" * 200 + ".wav"), 100, 2)
        os.truncate(cut, 20_000)
        for count in range(100):
            os.utime(cut, (count, count))
            load = {"path": str(cut), "bpm": 120, "paused": True}
            receipt = beatd.ask(command={"player": "noisy", "load": load}).receipt
            self.assertIn("truncated", receipt.warnings[0])

    def test_a_reader_that_has_gone_or_does_not_read_stops_nothing(self):
        for gone in (True, False):
            beatd = self.play(write_tone(self.folder / "a.wav", 440, 100), "--bpm", 120)
            fcntl.fcntl(beatd.process.stderr, fcntl.F_SETPIPE_SZ, 4096)
            if gone:
                beatd.process.stderr.close()
            self.fill_the_log(beatd)
            beatd.ctl("seek", "50s", check=True)
            self.card.wait_for_pitch(440)
            beatd.process.terminate()
            self.assertEqual(beatd.process.wait(30), 0)


class Disks(WithCard):
    def setUp(self):
        super().setUp()
        self.real = self.folder / "real"
        self.real.mkdir()
        self.disk = self.enterContext(mock_disk(self.real, self.folder / "disk"))

    def test_a_stalled_disk_silences_only_its_own_files(self):
        write_tone(self.real / "far.wav", 880, 200)
        near = [write_tone(self.folder / f"{hertz}.wav", hertz, 200) for hertz in (220, 440)]
        beatd = self.play(self.disk / "far.wav", "--bpm", 120)
        self.card.wait_for_pitch(880)
        (self.real / "stall").touch()
        self.addCleanup((self.real / "stall").unlink, missing_ok=True)
        self.wait_for_silence("main", "far.wav")
        self.assertIn("SILENT   main", beatd.ctl("status").stdout)
        beatd.ctl("load", near[0], "--bpm", 120, "--player", "other", check=True)
        beatd.ctl("seek", "100s", "--player", "other", check=True)
        self.card.wait_for_pitch(220)
        beatd.ctl("stop", "--player", "other", check=True)
        (self.real / "stall").unlink()
        receive_until(self.news, named("sound_back"))
        self.card.wait_for_pitch(880)

        (self.real / "stall").touch()
        self.wait_for_silence("main", "far.wav")
        beatd.ctl("load", near[1], "--bpm", 120, check=True)
        self.card.wait_for_pitch(440)
        eventually(lambda: not beatd.status().silences)

    def test_a_long_flac_plays_before_its_end_has_been_looked_at(self):
        wav, flac = write_tone(self.folder / "long.wav", 880, 600), self.real / "long.flac"
        subprocess.run(["flac", "-s", "--no-seektable", "-o", flac, wav], check=True)
        (self.real / "stall-at").write_text(str(flac.stat().st_size // 2))
        self.addCleanup((self.real / "stall-at").unlink)
        self.play(self.disk / "long.flac", "--bpm", 120)
        self.card.wait_for_pitch(880)

    def test_reads_that_fail_for_a_moment_cost_only_that_moment(self):
        write_tone(self.real / "far.wav", 880, 200)
        self.play(self.disk / "far.wav", "--bpm", 120)
        (self.real / "fail").touch()
        self.wait_for_silence("main", "far.wav")
        (self.real / "fail").unlink()
        self.card.wait_for_pitch(880)


class Files(WithCard):
    def show(self, ending):
        write_tone(self.folder / f"a.{ending}", 220, 100)
        self.b = write_tone(self.folder / f"b.{ending}", 440, 100)
        text = "".join(f"[segments.{x}]\naudio = '{x}.{ending}'\nbpm = 120\n" for x in "ab")
        return self.write("show.toml", f"start = 'a'\n{text}")

    def test_a_file_that_is_missing_for_a_moment_comes_back_by_itself(self):
        beatd = self.play(self.show("ogg"))
        away = self.b.rename(self.folder / "away")
        self.assertIn("no such file", beatd.ctl("state", "b", "--at", "now", check=True).stderr)
        self.wait_for_silence("main", "b.ogg: no such file")
        away.rename(self.b)
        receive_until(self.news, named("sound_back"))
        self.card.wait_for_pitch(440)

    def test_a_file_that_is_replaced_at_another_rate_keeps_its_pitch(self):
        beatd = self.play(self.show("wav"))
        write_tone(self.folder / "new.wav", 440, 100, 16000).rename(self.b)
        beatd.ctl("state", "b", "--at", "now", check=True)
        self.card.wait_for_pitch(440)
        shutil.copyfile(write_tone(self.folder / "newer.wav", 600, 100, 32000), self.b)
        heard = set()
        eventually(lambda: heard.add(self.card.pitch()) or 600 in heard)
        self.assertNotIn(300, heard)

    def test_a_full_temp_folder_does_not_shorten_a_song(self):
        song = write_tone(self.folder / "song.ogg", 440, 200)
        with daemon("serve") as beatd:
            self.news = self.enterContext(beatd.subscribe("status/"))
            three_seconds, any_size = 3 * 8000 * 8 + 70_000, resource.RLIM_INFINITY
            resource.prlimit(beatd.process.pid, resource.RLIMIT_FSIZE, (three_seconds, any_size))
            beatd.ctl("load", song, "--bpm", 120, check=True)
            self.wait_for_silence("main", "TMPDIR")
            resource.prlimit(beatd.process.pid, resource.RLIMIT_FSIZE, (any_size, any_size))
            receive_until(self.news, named("sound_back"))
            beatd.ctl("seek", "150s", check=True)
            self.assertGreaterEqual(beatd.position().seconds, 150)
            self.assertEqual(list(beatd.status().silences), [])

    def test_a_show_that_cannot_be_decoded_is_an_error(self):
        show, env = self.show("ogg"), dict(os.environ, TMPDIR=self.folder / "missing")
        render = "render", show, "--seconds", 1, "--out", self.folder / "out.wav"
        self.assert_fails_with(run("beatd", *render, env=env), "TMPDIR")
        with daemon("serve", env=env) as beatd:
            self.assert_fails_with(beatd.ctl("load", show, "--paused"), "TMPDIR")
        write_tone(self.folder / "a.wav", 220, 5)
        show.write_text(show.read_text().replace("a.ogg", "a.wav"))
        script = self.write("script.txt", "0.2 state b --at now")
        result = run("beatd", *render, "--script", script, env=env)
        self.assertEqual(result.returncode, 1)
        self.assertIn("some of the music is missing", result.stderr)

    def test_skipping_through_songs_keeps_the_scratch_files_bounded(self):
        (self.folder / "set").mkdir()
        for number in range(14):
            shutil.copyfile(REAL_SONG, self.folder / f"set/{number}.ogg")

        def scratch_megabytes():
            command = ["find", "-L", f"/proc/{beatd.process.pid}/fd", "-type", "f", "-links", "0"]
            sizes = subprocess.run([*command, "-printf", "%s\n"], capture_output=True).stdout
            return sum(map(int, sizes.split())) / 1e6

        with daemon("play", self.folder / "set", "--bpm", 140) as beatd:
            for _ in range(10):
                beatd.ctl("seek", "120s", check=True)
                beatd.ctl("next", "--at", "now", check=True)
                time.sleep(0.1)
            self.assertGreater(scratch_megabytes(), 100)
            self.assertLess(scratch_megabytes(), 400)


if __name__ == "__main__":
    unittest.main()
