"""Writes the example game's show file, and its audio beside it."""

import random
import sys
from pathlib import Path

from demo_music import Track, pluck

NOTES = {"dagger": 100, "sword": 91, "axe": 67}
# Each is two bars long: its tempo, its notes in a beat, and its weapons by beat from 0.
SEGMENTS = {
    "calm": (120, 2, [("sword", 3), ("axe", 6)]),
    "combat": (150, 4, [("sword", 1), ("dagger", 3), ("dagger", 4), ("axe", 7)]),
}
SHOW = """version = 1
start = "calm"
notice = "900ms" # The longest charge, so that a change of state spoils no attack.

[stingers.ring]
audio = "ring.wav"
at = "8n"
"""


def main(show: Path) -> None:
    random.seed(1)
    show.parent.mkdir(parents=True, exist_ok=True)
    text = SHOW
    for name, (bpm, notes_in_beat, attacks) in SEGMENTS.items():
        track = Track(2, bpm).drums().tune(notes_in_beat)
        text += f'\n[segments.{name}]\naudio = "{name}.wav"\nbpm = {bpm}\nloop = true\ncues = [\n'
        for weapon, beat in attacks:
            track.play(beat, 0.4, 0.2, pluck(NOTES[weapon], 8, 1.41))
            place = f"bar {beat // 4 + 1} beat {beat % 4 + 1}"
            text += f'  {{ name = "attack/{weapon}", at = "{place}" }},\n'
        text += "]\n"
        track.save(show.with_name(f"{name}.wav"))
    ring = Track(1, 240)
    for step, note in enumerate((81, 88, 93)):
        ring.play(step / 3, 0.6, 0.1, pluck(note, 7))
    ring.save(show.with_name("ring.wav"))
    show.write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
