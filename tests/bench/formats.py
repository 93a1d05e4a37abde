"""How long other tools' files take to load, at a usual size and at ten times that."""

import gzip
import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import numpy
from harness import REAL_SONG, ROOT, daemon
from measures import megabytes

MEMORY_CAP = ["prlimit", f"--data={500 << 20}"]


def load(prefix=(), **what):
    """The median time for a new daemon to answer, its memory, and any error."""
    times = []
    for _ in range(3):
        with daemon("serve", prefix=prefix) as beatd:
            beatd.ask(status={})
            start = time.perf_counter()
            reply = beatd.ask(command={"load": {**what, "paused": True}})
            times.append((time.perf_counter() - start) * 1e3)
            memory = megabytes(beatd.process, "VmHWM")
    return numpy.median(times), memory, reply.error


def clock(seconds):
    return f"{seconds // 60:02.0f}:{seconds % 60:06.3f}"


def live_set(count):
    """Each thousand makes 9 MB of tracks, as a song's set has."""
    text = (ROOT / "tests/samples/live/duel-12.xml").read_text()
    locator = '<Locator><Time Value="{0}" /><Name Value="cue {0}" /></Locator>\n'
    point = '<FloatEvent Id="{0}" Time="{0}" Value="{1:.4f}" />\n'
    locators = "".join(map(locator.format, range(count)))
    points = "".join(point.format(index, random.random()) for index in range(150 * count))
    text = text.replace("<Locators><Locators>", f"<Locators><Locators>{locators}")
    return gzip.compress(text.replace("<Tracks>", f"<Tracks>{points}").encode(), 1)


def reaper_project(count):
    points = "".join(f"PT {i} {100 + i % 2 * 20} 0\n" for i in range(count))
    markers = "".join(f"MARKER {i} {i} cue{i} 0\n" for i in range(count))
    items = "<ITEM\nPOSITION 1\n<SOURCE MIDI\n" + "E 480 90 3c 60\n" * 100 + ">\n>\n"
    return f"<REAPER_PROJECT\nTEMPO 120\n<TEMPOENVEX\n{points}>\n{markers}{items * count}>".encode()


def subtitles(count):
    block = "{0}\n00:{1} --> 00:{1}\nLine {0}\n\n"
    return "".join(block.format(i, clock(i * 3000 / count)) for i in range(count)).encode()


def steps(count):
    measures = ",\n".join(["1000\n0100\n0010\n0001\n"] * (count // 4))
    return f"#BPMS:0=120;\n#NOTES:dance-single::Hard:9::\n{measures};".encode()


def projects(folder):
    file = folder / "map"
    for make, usual in ((live_set, 1000), (reaper_project, 1000), (subtitles, 2000), (steps, 2000)):
        for count in (usual, 10 * usual):
            file.write_bytes(make(count))
            options = {"notes": ["all"]} if make is steps else {}
            took, memory, error = load(bpm=120, maps=[str(file)], map_options=options)
            assert not error, error
            print(f"{make.__name__}, {count}: {took:.0f} ms, {memory:.0f} MB")
    head = b"<?xml version='1.0'?><Ableton>"
    for title, data in (
        ("2 GB of spaces", head + b" " * 2_000_000_000),
        ("50 million levels", head + b"<a>" * 50_000_000),
        ("a 400 MB attribute", head + b"<a b='" + b"c" * 400_000_000),
        ("5 million names", head + b"".join(b"<a%d/>" % i for i in range(5_000_000))),
    ):
        file.write_bytes(gzip.compress(data, 1))
        took, memory, error = load(MEMORY_CAP, bpm=120, maps=[str(file)])
        print(f"{title}: {took:.0f} ms, {memory:.0f} MB, {error.split(': ')[-1]}")


def folders(folder):
    m4a = folder / "song.m4a"
    subprocess.run(["ffmpeg", "-v", "error", "-i", REAL_SONG, m4a], check=True)
    for song in (Path(shutil.copy(REAL_SONG, folder)), m4a):
        print(f"one {song.suffix}: {load(bpm=140, path=str(song))[0]:.0f} ms")
        for count in (200, 2000):
            songs = folder / f"{count}{song.suffix}-set"
            songs.mkdir()
            for index in range(count):
                os.link(song, songs / f"{index}{song.suffix}")
                (songs / f"{index}.CSV").write_text("name,time\nchorus,32\n")
            took, memory, error = load(bpm=140, path=str(songs))
            assert not error, error
            print(f"{count} of {song.suffix}: {took:.0f} ms, {memory:.0f} MB")
