"""Random pieces whose beats are known: a style from MMA, with chords, a tune and loose timing."""

import random
import re
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import mido
import numpy as np

SECONDS = 24
DRUMS = 9
NAMES = "C Db D Eb E F Gb G Ab A Bb B".split()
TRIADS = [(0, ""), (5, ""), (7, ""), (9, "m"), (2, "m"), (4, "m"), (10, ""), (0, "m")]


@dataclass
class Note:
    start: float
    end: float
    channel: int
    pitch: int
    velocity: int


@dataclass
class Piece:
    notes: list[Note]
    programs: dict[int, int]
    beats: list[float]
    downbeats: list[float]


def styles() -> list[tuple[Path, int, list[str]]]:
    """Each file in 3/4 or 4/4, with its beats in a bar and its grooves."""
    found = []
    for path in sorted(Path("/usr/share/mma/lib").glob("*/*.mma")):
        text = path.read_text(errors="replace")
        meter = re.search(r"^ *Time +([34])(/4)?\s", text, re.M | re.I)
        grooves = re.findall(r"^ *DefGroove +(\S+)", text, re.M | re.I)
        grooves = [name for name in grooves if not re.search("intro|end|fill", name, re.I)]
        if meter and grooves and not re.search("68|metronome|none", path.name):
            found.append((path, int(meter[1]), grooves))
    return found


def progression(bars: int) -> list[tuple[int, str]]:
    key, sevenths, hold = (
        random.randrange(12),
        random.random() < 0.3,
        random.choice([1, 1, 1, 2, 2, 4]),
    )
    cycle = random.choices(TRIADS, [5, 4, 4, 3, 2, 1, 1, 1], k=random.choice([2, 4, 4, 8, 16]))
    chords = [cycle[bar // hold % len(cycle)] for bar in range(bars)]
    return [((key + root) % 12, kind + "7" * sevenths) for root, kind in chords]


def accompany(style: Path, grooves: list[str], chords: list[tuple[int, str]], meter: int) -> Piece:
    """Its times are in beats."""
    lines = [f"Use {style}", f"RndSeed {random.randrange(10**6)}"]
    for bar, (root, kind) in enumerate(chords):
        if bar == 0 or (bar % 4 == 0 and random.random() < 0.3):
            lines.append(f"Groove {random.choice(grooves)}")
        second = f" / {NAMES[(root + 5) % 12]}" if meter == 4 and random.random() < 0.12 else ""
        lines.append(NAMES[root] + kind + second)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.mma").write_text("\n".join(lines) + "\n")
        subprocess.run(["mma", "a.mma"], cwd=folder, check=True, capture_output=True)
        midi = mido.MidiFile(Path(folder, "a.mid"), clip=True)
    piece = Piece([], {}, [], [])
    for track in midi.tracks:
        now = 0.0
        sounding: dict[tuple[int, int], Note] = {}
        for message in track:
            now += message.time / midi.ticks_per_beat
            if message.type == "program_change":
                piece.programs.setdefault(message.channel, message.program)
            elif message.type in ("note_on", "note_off"):
                if note := sounding.pop((message.channel, message.note), None):
                    note.end = now
                if message.type == "note_on" and message.velocity:
                    note = Note(now, now + 0.2, message.channel, message.note, message.velocity)
                    piece.notes.append(sounding.setdefault((note.channel, note.pitch), note))
    return piece


def tune(
    chords: list[tuple[int, str]], meter: int, channel: int, low: int, swing: float
) -> list[Note]:
    """Phrases that repeat a rhythm, with long notes and chord notes mostly on strong beats."""
    busy, push = random.uniform(0.15, 0.9), random.choice([0, 0, 0.15, 0.35])
    weights = [
        0.85
        if step % (4 * meter) == 0
        else 0.65
        if step % 4 == 0
        else busy * (0.9 if step % 2 == 0 else busy * (swing == 0) / 2)
        for step in range(8 * meter)
    ]
    rhythms = [
        [step / 4 for step, weight in enumerate(weights) if random.random() < weight]
        for _ in range(2)
    ]
    starts = sorted(
        {
            max(0.0, bar * meter + at - 0.5 * (at % 2 == 0 and random.random() < push))
            for bar in range(0, len(chords) - 1, 2)
            if random.random() < 0.85
            for at in random.choice(rhythms)
        }
    )
    notes, pitch = [], low + 7
    for start, following in zip(starts, starts[1:]):
        root, kind = chords[int(start // meter)]
        third = 3 if "m" in kind else 4
        steps = (0, third, 7) if start % 1 == 0 else (0, 2, third, 5, 7, 9)
        near = [each for each in range(low, low + 19) if (each - root) % 12 in steps]
        pitch = min(near, key=lambda each: abs(each - pitch) + random.uniform(0, 5))
        late = swing * (start % 1 == 0.5)
        notes.append(
            Note(
                start + late,
                start + min(following - start, 3) * random.uniform(0.7, 1),
                channel,
                pitch,
                random.randint(65, 110),
            )
        )
    return notes


def drum_machine(bars: int, swing: float) -> list[Note]:
    """The backbeats, breaks and dance patterns of which MMA has few."""
    straight = random.random() < 0.3
    backbeat = random.choice([(4, 12)] * 9 + [(8,)])
    kicks = [
        (step, 36)
        for step in range(32)
        if step % 16 not in backbeat or straight
        if (
            step % 4 == 0
            if straight
            else random.random()
            < (0.97 if step % 16 == 0 else 0.55 if step % 8 == 0 else 0.3 if step % 2 == 0 else 0.1)
        )
    ]
    snare, hat, every = (
        random.choice([38, 40, 39, 37]),
        random.choice([42, 42, 51, 46, 70, 54]),
        random.choice([1, 2, 2, 2, 4]),
    )
    hits = kicks + [(step + bar, snare) for step in backbeat for bar in (0, 16)]
    hits += [(step, hat) for step in range(2 * (straight and every == 4), 32, every)]
    notes = []
    for pair in range(bars // 2):
        fill = (
            [(step, random.choice([38, 45, 47, 50])) for step in range(26, 32)]
            if random.random() < 0.2
            else []
        )
        for step, pitch in hits + fill + [(0, 49)] * (random.random() < 0.25):
            start = pair * 8 + step / 4 + swing * (step % 4 == 2)
            level = (
                random.randint(55, 85) + 15 * (step % 4 == 0)
                if pitch == hat
                else random.randint(95, 120)
            )
            notes.append(Note(start, start + 0.2, DRUMS, pitch, level))
    return notes


def arrange(piece: Piece, chords: list[tuple[int, str]], meter: int) -> bool:
    """Varies the band. Returns whether it is one that plays freely, with no drums."""
    fractions = np.array([note.start % 1 for note in piece.notes])
    swung = np.sum(abs(fractions - 0.67) < 0.05) > np.sum(abs(fractions - 0.5) < 0.05)
    swing = 1 / 6 if swung else 0.0
    kind = random.choices(
        ["as is", "machine", "no drums", "chamber"], [45, 30 * (meter == 4), 10, 15]
    )[0]
    if kind != "as is":
        piece.notes = [note for note in piece.notes if note.channel != DRUMS]
    if kind == "machine":
        piece.notes += drum_machine(len(chords), swing)
    for channel in range(random.choice([0, 1, 1, 2]) + (kind == "chamber")):
        piece.programs[channel] = random.choice(
            [0, 11, 22, 26, 29, 30, 40, 48, 52, 53, 54, 56, 65, 66, 68, 71, 73, 80, 81]
        )
        piece.notes += tune(chords, meter, channel, random.randint(48, 67), swing)
    family = random.choice([[0], [0], [6], [40, 41, 42], [48, 49, 45], [48, 60, 68, 71, 73], [24]])
    heavy = kind == "machine" and random.random() < 0.35
    for channel, program in piece.programs.items():
        if kind == "chamber":
            piece.programs[channel] = random.choice(family)
        elif channel != DRUMS and not 32 <= program < 40 and (heavy or random.random() < 0.25):
            piece.programs[channel] = random.choice([29, 30]) if heavy else random.randrange(96)
    piece.programs[DRUMS] = random.choice([0, 0, 8, 16, 24, 25, 32, 40])
    if kind == "machine" and random.random() < 0.1:
        piece.notes = [note for note in piece.notes if note.channel == DRUMS]
    return kind == "chamber"


def compose(style: Path, meter: int, grooves: list[str]) -> Piece:
    chords = progression(120 // meter)
    piece = accompany(style, grooves, chords, meter)
    free = arrange(piece, chords, meter)
    # Busy styles are played slower, as people play them.
    onsets = len({round(note.start * 6) for note in piece.notes}) / 120
    bpm = float(
        np.clip(112 * (2.3 / max(onsets, 1.2)) ** 0.45 * random.lognormvariate(0, 0.2), 58, 215)
    )
    sway = random.uniform(0.01, 0.06) if free else random.choice([0, 0, 0.004, 0.012])
    drift = np.convolve(np.random.normal(0, sway, 128), np.ones(8) / 8**0.5, "valid")
    times = np.cumsum(60 / bpm * np.exp(drift + np.random.normal(0, sway / 2, len(drift))))
    times -= times[random.randrange(8)] + random.uniform(-0.6, 0.3)
    loose = random.uniform(0.002, 0.02 if free else 0.01)

    def played(note: Note) -> Note:
        start, end = np.interp([note.start, note.end], range(len(times)), times)
        start += random.gauss(0, loose)
        velocity = int(np.clip(note.velocity * random.lognormvariate(0.1, 0.12), 15, 127))
        return replace(note, start=start, end=max(end, start + 0.04), velocity=velocity)

    notes = [note for note in map(played, piece.notes) if 0 <= note.start < SECONDS]
    return Piece(notes, piece.programs, list(times), list(times[::meter]))
