"""Writes the demo's music and its cue file into a folder: eight bars at 120 BPM."""

import math
import random
import sys
import wave
from array import array
from collections.abc import Callable
from pathlib import Path

RATE = 44100
BEAT = 0.5  # Seconds.
BARS = 8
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


def compose() -> list[float]:
    mix = [0.0] * round(BARS * 4 * BEAT * RATE)

    def play(beat: float, seconds: float, level: float, sound: Sound) -> None:
        first = round(beat * BEAT * RATE)
        length = min(round(seconds * RATE), len(mix) - first)
        for frame in range(length):
            mix[first + frame] += level * min(1, (length - frame) / 300) * sound(frame / RATE)

    for beat in range(BARS * 4):
        chord = CHORDS[beat // 4 % len(CHORDS)]
        play(beat, 0.3, 0.4, kick)
        play(beat + 0.5, 0.06, 0.06, noise(70))
        play(beat + 0.5, 0.24, 0.2, pluck(chord[0] - 24, 5, 1))
        if beat % 2:
            play(beat, 0.2, 0.15, noise(22))
        for step in range(4 if beat >= 16 else 2):
            note = chord[(beat + step) % 3] + 12
            play(beat + step / (4 if beat >= 16 else 2), 0.2, 0.09, pluck(note, 14))
    for name, bar, beat in ATTACKS:
        play((bar - 1) * 4 + beat - 1, 0.8, 0.16, pluck(93 if name == "sword" else 69, 6, 1.41))
    return mix


def main(folder: Path) -> None:
    random.seed(1)
    folder.mkdir(parents=True, exist_ok=True)
    mix = compose()
    scale = 0.7 * 32767 / max(abs(sample) for sample in mix)
    with wave.open(str(folder / "demo.wav"), "wb") as out:
        out.setnchannels(1)
        out.setsampwidth(2)
        out.setframerate(RATE)
        out.writeframes(array("h", (round(sample * scale) for sample in mix)).tobytes())
    rows = ["name,time,end,bpm", f",bar 1,,{60 / BEAT:g}", "chorus,bar 5,bar 9"]
    rows += [f"attack/{name},bar {bar} beat {beat}" for name, bar, beat in ATTACKS]
    (folder / "demo.csv").write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
