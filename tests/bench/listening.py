"""Accuracy and speed of analysis. Clips with .beats beside them are in $BEATD_MUSIC, or
../shared/music; $BEATD_LIBROSA names a Python that has librosa."""

import json
import os
import random
import subprocess
import time
from pathlib import Path

import mido
import numpy
from harness import BIN, ROOT, json_lines, run

MUSIC = Path(os.environ.get("BEATD_MUSIC", ROOT.parent / "shared" / "music"))
FRETS_ON_FIRE = Path("/usr/share/games/fretsonfire/data/songs")
LIBROSA = """
import json, sys, time, librosa
librosa.beat.beat_track(y=librosa.load(sys.argv[1])[0])  # Its compiler warms up.
start = time.process_time()
songs = (librosa.load(path)[0] for path in sys.argv[1:])
beats = [list(librosa.beat.beat_track(y=song, units="time")[1]) for song in songs]
print(json.dumps([time.process_time() - start, beats]))
"""


def f_measure(found, truth):
    """Within 70 ms, with the first 5 s left out. Each beat matches at most once."""
    found, truth = ([time for time in times if time >= 5] for times in (found, truth))
    free, hits = list(found), 0
    for beat in truth:
        if near := [time for time in free if abs(time - beat) <= 0.07]:
            free.remove(near[0])
            hits += 1
    return 2 * hits / (len(found) + len(truth)) if hits else 0


def timed(*command, **env):
    """Its output, seconds of processor, and peak memory in MB, on one core."""
    # A child of this process would start with its peak of memory.
    command = ["taskset", "-c", "0", "time", "-f", "%U %S %M", *map(str, command)]
    done = subprocess.run(command, env=dict(os.environ, **env), capture_output=True, check=True)
    user, system, kilobytes = map(float, done.stderr.split()[-3:])
    return done.stdout, user + system, kilobytes / 1024


def analyze(folder, *songs):
    output, seconds, memory = timed(
        BIN / "beatd", "analyze", "--json", *songs, XDG_CACHE_HOME=folder / str(time.time())
    )
    return json_lines(output), seconds, memory


def librosa(songs):
    python = os.environ.get("BEATD_LIBROSA")
    return (
        json.loads(timed(python, "-c", LIBROSA, *songs)[0])
        if python
        else (numpy.nan, [[]] * len(songs))
    )


def beats(folder):
    clips = sorted(path for path in MUSIC.glob("*.ogg") if path.with_suffix(".beats").exists())
    truths = [numpy.loadtxt(clip.with_suffix(".beats"), ndmin=2) for clip in clips]
    reports, seconds, _ = analyze(folder, *clips)
    length = sum(report["frames"] / report["sample_rate"] for report in reports)
    ours = [[beat["seconds"] for beat in report["beats"]] for report in reports]
    aubio = [timed("aubiotrack", clip) for clip in clips]
    for name, (took, found) in {
        "beatd": (seconds, ours),
        "librosa": librosa(clips),
        "aubio": (
            sum(each[1] for each in aubio),
            [list(map(float, each[0].split())) for each in aubio],
        ),
    }.items():
        score = numpy.mean([f_measure(times, truth[:, 0]) for times, truth in zip(found, truths)])
        print(
            f"{name}: beat F {score:.3f} on {len(clips)} clips, {length / took:.0f} times real time"
        )
    downbeats = [
        f_measure(
            [beat["seconds"] for beat in report["beats"] if beat["beat_in_bar"] == 1],
            truth[truth[:, 1] == 1, 0],
        )
        for report, truth in zip(reports, truths)
        if truth.shape[1] > 1
    ]
    print(f"beatd: downbeat F {numpy.mean(downbeats):.3f} on {len(downbeats)} clips")


def tempos(folder):
    songs = sorted(FRETS_ON_FIRE.glob("*/*/song.ogg"))
    reports, seconds, _ = analyze(folder, *songs)
    for song, report in zip(songs, reports):
        truth = json.loads(run("beatd", "inspect", "--json", song.with_name("notes.mid")).stdout)[
            "bpm"
        ]
        found = f"{report['bpm']} BPM, steady {report['steady']}"
        print(f"{song.parent.name}: {found}; charted {truth:.3f}")
    length = sum(report["frames"] / report["sample_rate"] for report in reports)
    print(
        f"times real time: beatd {length / seconds:.0f}, librosa {length / librosa(songs)[0]:.0f}"
    )
    for minutes in (3, 120):
        song = folder / "long.wav"
        subprocess.run(
            [
                "sox",
                songs[0],
                "-r22050",
                "-c1",
                song,
                "trim",
                "0",
                "60",
                "repeat",
                str(minutes - 1),
            ],
            check=True,
        )
        _, seconds, memory = timed(BIN / "beatd", "analyze", song, XDG_CACHE_HOME=folder)
        print(f"{minutes} minutes: {seconds:.2f} s, {memory:.0f} MB")


def rendered(folder, midi):
    wav = folder / "rendered.wav"
    subprocess.run(
        ["fluidsynth", "-qni", "-F", wav, "/usr/share/sounds/sf2/FluidR3_GM.sf2", midi], check=True
    )
    return wav


def feature(song, name):
    events = json_lines(
        run("beatd", "render", song, "--no-analysis", "--watch", f"feature/main/{name}/").stdout
    )
    return [(event["position"]["seconds"], event) for event in events]


def pitch(folder):
    ranges = {
        "piano": (0, 40, 88),
        "guitar": (24, 40, 76),
        "bass": (33, 31, 55),
        "violin": (40, 55, 88),
        "trumpet": (56, 55, 79),
        "clarinet": (71, 50, 84),
        "flute": (73, 60, 93),
        "organ": (16, 48, 84),
    }
    for name, (program, lowest, highest) in ranges.items():
        notes, track = range(lowest, highest + 1, 3), [
            mido.Message("program_change", program=program)
        ]
        for note in notes:  # One a second.
            track += [
                mido.Message("note_on", note=note, velocity=90, time=192 * (note > lowest)),
                mido.Message("note_off", note=note, time=768),
            ]
        mido.MidiFile(tracks=[track]).save(folder / "solo.mid")
        rows = feature(rendered(folder, folder / "solo.mid"), "pitch")
        hertz = [
            numpy.median([event["values"][0] for at, event in rows if 0.2 < at - index < 0.7])
            for index in range(len(notes))
        ]
        cents = abs(
            1200 * numpy.log2(numpy.maximum(hertz, 1) / 440) - 100 * (numpy.array(notes) - 69)
        )
        errors = f"median {numpy.median(cents):.1f}, worst {cents.max():.1f}"
        print(f"{name}: {sum(cents <= 10)} of {len(notes)} within 10 cents, {errors}")


def chords(folder):
    random.seed(1)
    roots, shares = "C C# D D# E F F# G G# A A# B".split(), []
    for (
        groove
    ) in "BasicRock Folk PopBallad Swing BossaNova CountrySwing 8Beat Rhumba SoftRock Ska".split():
        played = [random.choice(roots) + random.choice(["", "m"]) for _ in range(16)]
        (folder / "band.mma").write_text(
            "\n".join(["RndSeed 1", "Tempo 120", f"Groove {groove}", *played, ""])
        )
        subprocess.run(["mma", "band.mma"], cwd=folder, check=True, capture_output=True)
        changes = feature(rendered(folder, folder / "band.mid"), "chord")
        heard = [
            [event for at, event in changes if at <= moment][-1]["payload"]["label"]
            for moment in numpy.arange(0.05, 32, 0.1)
        ]
        shares.append(
            numpy.mean([label == played[index // 20] for index, label in enumerate(heard)])
        )
    print(
        f"chords right {numpy.mean(shares):.1%} of the time; by band",
        *(f"{share:.0%}" for share in shares),
    )
