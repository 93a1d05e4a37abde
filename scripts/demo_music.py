"""Writes the demo's music and cue file, and the audio of config/duel.toml, into a folder."""

import math
import random
import sys
import wave
from array import array
from collections.abc import Callable
from pathlib import Path

RATE = 44100
CHORDS = [(57, 60, 64), (53, 57, 60), (55, 60, 64), (55, 59, 62)]  # MIDI notes.
ATTACKS = [("sword", 2, 3), ("sword", 4, 3), ("axe", 6, 1), ("sword", 7, 3), ("axe", 8, 1)]

Sound = Callable[[float], float]


def kick(time: float) -> float:
    return math.sin(2 * math.pi * (48 * time - 3 * math.exp(-40 * time))) * math.exp(-14 * time)


def noise(decay: float) -> Sound:
    return lambda time: random.uniform(-1, 1) * math.exp(-decay * time)


def pluck(note: int, decay: float, ratio: float = 2) -> Sound:
    """Two-operator FM. A ratio that is not whole makes it ring like metal."""
    turn = 2 * math.pi * 440 * 2 ** ((note - 69) / 12)

    def sound(time: float) -> float:
        level = math.exp(-decay * time)
        return level * math.sin(turn * time + 1.5 * level * math.sin(ratio * turn * time))

    return sound


class Track:
    def __init__(self, bars: int, bpm: float) -> None:
        self.beats = bars * 4
        self.beat_frames = 60 / bpm * RATE
        self.samples = [0.0] * round(self.beats * self.beat_frames)

    def play(self, beat: float, seconds: float, level: float, sound: Sound) -> None:
        first = round(beat * self.beat_frames)
        length = min(round(seconds * RATE), len(self.samples) - first)
        for frame in range(length):
            fade = min(1, (length - frame) / 300)
            self.samples[first + frame] += level * fade * sound(frame / RATE)

    def drums(self) -> "Track":
        for beat in range(self.beats):
            self.play(beat, 0.3, 0.35, kick)
            self.play(beat + 0.5, 0.06, 0.05, noise(70))
            if beat % 2:
                self.play(beat, 0.2, 0.12, noise(22))
        return self

    def tune(self, notes_in_beat: int) -> "Track":
        for beat in range(self.beats):
            chord = CHORDS[beat // 4 % len(CHORDS)]
            self.play(beat + 0.5, 0.2, 0.16, pluck(chord[0] - 24, 5, 1))
            for step in range(notes_in_beat):
                note = chord[(beat + step) % 3] + 12
                self.play(beat + step / notes_in_beat, 0.2, 0.08, pluck(note, 14))
        return self

    def attacks(self) -> "Track":
        for name, bar, beat in ATTACKS:
            note = 93 if name == "sword" else 69
            self.play((bar - 1) * 4 + beat - 1, 0.8, 0.14, pluck(note, 6, 1.41))
        return self

    def save(self, path: Path) -> None:
        with wave.open(str(path), "wb") as out:
            out.setnchannels(1)
            out.setsampwidth(2)
            out.setframerate(RATE)
            out.writeframes(
                array("h", (round(sample * 32767) for sample in self.samples)).tobytes()
            )


def main(folder: Path) -> None:
    random.seed(1)
    folder.mkdir(parents=True, exist_ok=True)
    Track(8, 120).drums().tune(2).attacks().save(folder / "demo.wav")
    rows = ["name,time,end,bpm", ",bar 1,,120", "chorus,bar 5,bar 9"]
    rows += [f"attack/{name},bar {bar} beat {beat}" for name, bar, beat in ATTACKS]
    (folder / "demo.csv").write_text("\n".join(rows) + "\n")

    Track(4, 120).tune(2).save(folder / "explore-tune.wav")
    Track(4, 120).drums().save(folder / "explore-drums.wav")
    Track(4, 150).drums().tune(4).attacks().save(folder / "combat.wav")
    whoosh = Track(1, 150)
    whoosh.play(0, 0.6, 0.15, lambda time: random.uniform(-1, 1) * (time / 0.6) ** 3)
    whoosh.play(1.5, 1, 0.25, pluck(81, 5, 1.41))
    whoosh.save(folder / "whoosh.wav")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
