"""Beats and features that are found in the audio."""

import json
import os
import sys
import unittest
import wave

import numpy as np
from harness import ROOT, Case, daemon, json_lines, receive_until, run

sys.path.insert(0, str(ROOT / "scripts"))
from demo_music import Track  # noqa: E402

RATE = 48000


def tone(hertz, seconds, level=0.3):
    return level * np.sin(2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE)


def chord(*notes):
    return sum(
        tone(440 * 2 ** ((note - 69) / 12) * k, 2, 0.1 / k) for note in notes for k in (1, 2, 3)
    )


class Listening(Case):
    def setUp(self):
        super().setUp()
        os.environ["XDG_CACHE_HOME"] = str(self.folder / "cache")

    def wav(self, name, samples):
        with wave.open(str(self.folder / name), "wb") as out:
            out.setparams((1, 4, RATE, 0, "NONE", ""))
            out.writeframes((samples * 2**31).astype("<i4").tobytes())
        return self.folder / name

    def song(self, name="song.wav", bpm=128, delay=0.0):
        track = Track(8, bpm).drums().tune(2)
        track.samples[:0] = [0.0] * round(delay * 44100)
        track.save(self.folder / name)
        return self.folder / name

    def analyze(self, *arguments):
        return json.loads(run("beatd", "analyze", "--json", *arguments, check=True).stdout)

    def render(self, song, topic, *more, script=""):
        script = ["--script", self.write("script.txt", script)] if script else []
        return json_lines(
            run("beatd", "render", song, "--watch", topic, *more, *script, check=True).stdout
        )

    def values(self, song, name, *more, **script):
        events = self.render(song, f"feature/main/{name}/", "--no-analysis", *more, **script)
        return {
            int(event["frame"]) / RATE: event["payload"].get("label", event["values"])
            for event in events
        }

    def test_music_made_to_a_click_gets_its_exact_tempo_and_offset(self):
        found = self.analyze(self.song(delay=0.35))
        self.assertEqual((found["bpm"], found["meter"], found["steady"]), (128, "4/4", True))
        self.assertAlmostEqual(found["quarters"][0], 0.35, delta=0.005)
        self.assertGreater(found["confidence"], 0.6)

    def test_a_metronome_starts_its_bars_on_its_accents_or_else_on_its_first_click(self):
        def click(hertz):
            return np.pad(tone(hertz, 0.02), (0, RATE * 48 // 100))

        for bar, downbeat in (([1000] * 4, 1), ([1000, 1500, 1000], 1.5)):
            sound = np.concatenate([np.zeros(RATE), *map(click, bar * 8)])
            found = self.analyze(self.wav("clicks.wav", sound))
            self.assertEqual((found["bpm"], found["meter"]), (120, f"{len(bar)}/4"))
            bars = [beat["seconds"] for beat in found["beats"] if beat["beat_in_bar"] == 1]
            self.assertLess(min(abs(np.array(bars) - downbeat)), 0.005)

    def test_hints_settle_the_tempo_and_the_meter(self):
        song = self.song()
        self.assertEqual(self.analyze(song, "--bpm", "50-80")["bpm"], 64)
        self.assertEqual(self.analyze(song, "--bpm", 256, "--meter", "2/4")["beats"][2]["bar"], 2)

    def test_hints_that_do_not_fit_are_kept_to_but_doubted(self):
        song = self.song()
        self.assertLess(self.analyze(song, "--bpm", 122)["confidence"], 0.6)
        beats = [beat["seconds"] for beat in self.analyze(song, "--bpm", "150-200")["beats"]]
        self.assertTrue(147 < 60 / np.median(np.diff(beats)) < 204, beats)

    def test_music_that_leaves_its_grid_for_good_gets_a_map(self):
        for gaps in ([0.5] * 120 + [0.6] * 16, [0.5] * 60 + [0.75] + [0.5] * 60):
            clicks = [np.pad(tone(1000, 0.02), (0, round(RATE * (gap - 0.02)))) for gap in gaps]
            found = self.analyze(self.wav("clicks.wav", np.concatenate(clicks)))
            beats = np.array([beat["seconds"] for beat in found["beats"]])
            missed = [time for time in np.cumsum(gaps[:-1]) if min(abs(beats - time)) > 0.07]
            self.assertLessEqual(len(missed), 2, missed)

    def test_a_drum_loop_starts_on_its_downbeat(self):
        fall = np.exp(-np.arange(RATE // 2) / 3000)
        kick, snare = (
            tone(60, 0.5) * fall,
            np.random.default_rng(1).normal(0, 0.1, len(fall)) * fall,
        )
        found = self.analyze(self.wav("loop.wav", np.concatenate([kick, snare] * 4)))
        self.assertEqual((found["bpm"], found["quarters"][0]), (120, 0))

    def test_silence_noise_and_a_drone_have_no_steady_beat(self):
        noise = np.random.default_rng(1).normal(0, 0.1, 20 * RATE)
        songs = [
            self.wav(f"{i}.wav", sound)
            for i, sound in enumerate((0 * noise, noise, tone(220, 20), noise[:9]))
        ]
        report = run("beatd", "analyze", *songs, self.song(), check=True).stdout
        self.assertEqual(report.count("no steady beat"), 4)
        self.assertEqual(report.partition("Doubtful")[2].count(".wav"), 4)
        self.assertEqual(self.render(songs[1], "beat/"), [])

    def test_a_saved_grid_and_a_damaged_cache_give_the_same_beats(self):
        song = self.song(delay=0.35)
        found = self.analyze(song, "--save")
        [entry] = (self.folder / "cache/beatd").iterdir()
        whole = entry.read_text()
        entry.write_text(whole.replace("128", "182"))
        self.assertEqual(
            self.analyze(song.rename(self.folder / "moved.wav"))["beats"], found["beats"]
        )
        self.assertEqual(entry.read_text(), whole)
        saved = json.loads(run("beatd", "inspect", "--json", self.folder / "song.csv").stdout)
        self.assertAlmostEqual(saved["quarters"][8], found["quarters"][8], places=5)

    def test_songs_segments_and_playlists_with_no_tempo_are_listened_to(self):
        first, second = self.song(), self.song("second.wav", 100)
        self.assertIn("steady 128 BPM", run("beatd", "render", first, "--seconds", 1).stderr)
        show = self.write("show.toml", "[segments.a]\naudio = 'song.wav'\n")
        self.assertEqual(self.render(show, "beat/", "--seconds", 1)[1]["position"]["bpm"], 128)
        with daemon("play", first, second) as beatd:
            beats = beatd.subscribe("beat/")
            beatd.ctl("next")
            last = receive_until(beats, lambda beat: beat.position.segment == "second")[-1]
            self.assertEqual(last.position.bpm, 100)

    def test_a_grid_is_repaired_while_the_sound_goes_on(self):
        song, out = self.wav("a.wav", tone(100, 6)), self.folder / "out.wav"
        for script, expected in (
            ("1.2 nudge 20ms", [(1.52, 4), (2.02, 1), (2.52, 2)]),
            ("1.2 half", [(2, 3), (3, 4), (4, 1)]),
            ("1.2 double", [(1.25, 2), (1.5, 3), (1.75, 4)]),
            ("1.08 downbeat", [(1.5, 2), (2, 3), (2.5, 4)]),
        ):
            beats = self.render(
                song, "beat/", "--bpm", 120, "--seconds", 5, "--out", out, script=script
            )
            self.assertEqual(
                [(int(b["frame"]) / RATE, b["position"]["beat_in_bar"]) for b in beats[3:6]],
                expected,
            )
            left = np.frombuffer(out.read_bytes()[-8 * 5 * RATE :], "<f4")[::2]
            self.assertLess(abs(left - tone(100, 5)).max(), 0.3 / 240)  # One step of a fade.

    def test_loudness_of_the_ebu_tones(self):
        for level in (-23, -33):
            rows = self.values(self.wav("a.wav", tone(1000, 20, 10 ** (level / 20))), "loudness")
            np.testing.assert_allclose(list(rows.values()), level, atol=0.1)

    def test_pitch_notes_and_timbre_follow_the_speed(self):
        song = self.wav("a.wav", np.concatenate([tone(55, 1), tone(440, 1), tone(3520, 1)]))
        pitches = self.values(song, "pitch")
        np.testing.assert_allclose(
            [pitches[at][0] for at in (0.5, 1.5, 2.5)], [55, 440, 3520], rtol=0.001
        )
        self.assertEqual(list(self.values(song, "note").values()), ["A1", "A4", "A7"])
        fast = {"script": "0 speed 2"}
        self.assertEqual(
            list(self.values(song, "note", "--seconds", 2, **fast).values()), ["A2", "A5", "A8"]
        )
        self.assertAlmostEqual(
            self.values(song, "timbre", "--seconds", 1, **fast)[0.75][0], 880, delta=2
        )

    def test_bands_envelope_and_onsets(self):
        hit = np.exp(-np.arange(RATE // 2) / 4000)
        song = self.wav(
            "a.wav",
            np.concatenate([0 * hit, tone(70, 0.5) * hit, tone(8000, 0.5) * hit, tone(1000, 1)]),
        )
        np.testing.assert_allclose(
            self.values(song, "envelope")[2], [0.3 / 2**0.5, 0.3], atol=0.002
        )
        np.testing.assert_allclose(
            self.values(song, "bands")[2], np.eye(8)[4] * 0.3 / 2**0.5, atol=0.002
        )
        for band, at in (("low", 0.5), ("high", 1), ("mid", 1.5)):
            strong = [
                time
                for time, [strength] in self.values(song, f"onset/{band}").items()
                if strength > 0.5
            ]
            np.testing.assert_allclose(strong[:1], [at], atol=0.015)

    def test_chords_and_key_through_a_loop_and_a_seek(self):
        song = self.wav(
            "a.wav",
            np.concatenate(
                [chord(48, 64, 67), chord(45, 60, 64), chord(41, 60, 69), chord(43, 59, 62)]
            ),
        )
        rows = self.values(song, "chord", "--loop", "--seconds", 9.5, script="9 seek 5s")
        self.assertEqual(list(rows.values()), ["C", "Am", "F", "G", "C", "F"])
        np.testing.assert_allclose(list(rows), [0, 2, 4, 6, 8, 9], atol=0.11)
        self.assertEqual(set(self.values(song, "key").values()), {"C"})

    def test_a_stem_has_features_of_its_own_and_they_take_leads(self):
        self.wav("low.wav", tone(110, 4)), self.wav("high.wav", tone(660, 4))
        show = self.write(
            "show.toml",
            "[segments.a]\nstems = {low = 'low.wav', high = 'high.wav'}\nloop = true\nbpm = 120",
        )
        with daemon("play", show) as beatd:
            subscriber = beatd.subscribe("lead/2s/feature/main/high.pitch/")
            event = receive_until(
                subscriber, lambda event: not event.late and 1 < event.position.seconds < 3
            )[-1]
            self.assertAlmostEqual(event.values[0], 660, delta=1)
            self.assertGreater(event.heard_at_ns - event.sent_at_ns, 1e9)
            watched = json.loads(
                beatd.ctl("watch", "feature/main/low.note/", "--json", "--count", 1).stdout
            )
            self.assertEqual(watched["payload"]["label"], "A2")


if __name__ == "__main__":
    unittest.main()
