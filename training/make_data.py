"""make_data.py LEVELS.so FOLDER FIRST COUNT: renders clips, and saves their levels and beats."""

import ctypes as c
import io
import random
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
from compose import DRUMS, SECONDS, Piece, compose, styles
from numpy.typing import NDArray

RATE = 22050
LENGTH = SECONDS * RATE
FONTS = ["sf2/FluidR3_GM.sf2", "sf2/TimGM6mb.sf2", "sf3/MuseScore_General_Lite.sf3"]
Sound = NDArray[np.float64]


class Band:
    def __init__(self) -> None:
        self.fluid = c.CDLL("libfluidsynth.so.3")
        self.fluid.new_fluid_settings.restype = self.fluid.new_fluid_synth.restype = c.c_void_p
        settings = c.c_void_p(self.fluid.new_fluid_settings())
        self.fluid.fluid_settings_setnum(settings, b"synth.sample-rate", c.c_double(RATE))
        for key, value in (("reverb.active", 0), ("chorus.active", 0), ("polyphony", 48)):
            self.fluid.fluid_settings_setint(settings, f"synth.{key}".encode(), value)
        self.synth = c.c_void_p(self.fluid.new_fluid_synth(settings))
        self.fonts = [
            self.call("sfload", f"/usr/share/sounds/{font}".encode(), 0) for font in FONTS
        ]

    def call(self, name: str, *arguments: object) -> int:
        return int(getattr(self.fluid, f"fluid_synth_{name}")(self.synth, *arguments))

    def play(self, piece: Piece) -> Sound:
        self.call("system_reset")
        for channel, program in piece.programs.items():
            self.call(
                "program_select",
                channel,
                random.choice(self.fonts),
                128 * (channel == DRUMS),
                program,
            )
            self.call("cc", channel, 7, random.randint(60, 127))
            self.call(
                "pitch_bend",
                channel,
                8192 + (random.randint(-8000, 8000) if channel == DRUMS else 0),
            )
            self.call("pitch_wheel_sens", channel, 5)
        events = [(note.start, note.channel, note.pitch, note.velocity) for note in piece.notes]
        events += [
            (note.end, note.channel, note.pitch, 0) for note in piece.notes if note.end < SECONDS
        ]
        out, done = np.zeros((2, LENGTH), np.float32), 0
        left, right = (c.c_void_p(side.ctypes.data) for side in out)
        for time, *note in [*sorted(events), (SECONDS, 0, 0, 0)]:
            if (count := int(time * RATE) - done) > 0:
                self.call("write_float", count, left, done, 1, right, done, 1)
                done += count
            self.call("noteon", *note)
        return np.array(out.sum(0), float)


def unit(sound: Sound) -> Sound:
    return np.array(sound / (sound.std() + 1e-9))


def speech() -> Sound:
    words = Path("/usr/share/common-licenses/Apache-2.0").read_text().split()
    text = " ".join(
        word + random.choice([""] * 8 + [",", "."]) for word in random.sample(words, 110)
    )
    voice = random.choice(["en", "en-us", "de", "fr", "es"]) + random.choice(
        ["", "+f2", "+f4", "+m3"]
    )
    options = ["-v", voice, "-s", str(random.randint(80, 200)), "-p", str(random.randint(20, 99))]
    spoken = subprocess.run(
        ["espeak-ng", *options, "--stdout", "--stdin"],
        input=text.encode(),
        capture_output=True,
        check=True,
    )
    with wave.open(io.BytesIO(spoken.stdout)) as file:
        return unit(
            np.resize(np.frombuffer(file.readframes(LENGTH), np.int16), LENGTH).astype(float)
        )


def record(sound: Sound) -> Sound:
    """A room, a tone control, a compressor, a hot tape and its hiss."""
    tail = np.random.normal(size=2 * RATE) * np.exp(
        -np.arange(2 * RATE) / RATE / random.uniform(0.04, 0.35)
    )
    room = tail / np.linalg.norm(tail) * random.choice([0, 0.15, 0.3, 0.6, 1])
    room[0] = 1
    size = 600_000
    hertz = np.fft.rfftfreq(size, 1 / RATE) + 1
    tone = 10 ** (
        np.interp(
            np.log(hertz), np.linspace(np.log(40), np.log(11000), 8), np.random.normal(0, 4.5, 8)
        )
        / 20
    )
    tone /= 1 + (hertz / random.choice([4000, 7000, 20000, 20000])) ** 4
    sound = unit(np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(room, size) * tone)[:LENGTH])
    level = np.convolve((sound.reshape(-1, 441) ** 2).mean(1), np.hanning(9) / 4, "same") + 0.02
    sound = unit(sound * np.repeat(level ** -random.uniform(0, 0.3), 441))
    sound = unit(np.tanh(sound * random.choice([0.05, 0.05, 0.3, 0.7])))
    return 0.1 * (sound + np.random.normal(size=LENGTH) * 10 ** random.uniform(-3.5, -1.2))


def without_beat(band: Band, piece: Piece) -> Sound:
    kind = random.randrange(4)
    if kind == 0:
        return np.random.normal(size=LENGTH) * np.interp(
            range(LENGTH), np.linspace(0, LENGTH, 9), np.random.rand(9)
        )
    if kind > 1:
        return speech()
    piece.notes = random.sample(piece.notes, min(len(piece.notes), random.randint(1, 120)))
    for note in piece.notes:
        note.start = random.uniform(0, SECONDS)
        note.end = note.start + random.uniform(0.2, 6)
    return band.play(piece)


def main(library: str, folder: str, first: str, count: str) -> None:
    levels_of, band, choices = c.CDLL(library).band_levels, Band(), styles()
    for number in range(int(first), int(first) + int(count)):
        random.seed(number)
        np.random.seed(number)
        try:
            piece = compose(*random.choice(choices))
        except subprocess.CalledProcessError:  # A few of the styles do not compile.
            continue
        if random.random() < 0.05:
            sound, piece.beats, piece.downbeats = without_beat(band, piece), [], []
        else:
            sound = unit(band.play(piece)) + (
                speech() * random.uniform(0.2, 0.9) if random.random() < 0.4 else 0
            )
        samples = record(sound).astype(np.float32)
        levels = np.zeros((SECONDS * 50 + 1, 64), np.float32)
        levels_of(samples.ctypes, c.c_size_t(LENGTH), levels.ctypes)
        np.savez(
            Path(folder, f"{number}.npz"),
            levels=levels[:-1].astype(np.float16),
            beats=piece.beats,
            downbeats=piece.downbeats,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
