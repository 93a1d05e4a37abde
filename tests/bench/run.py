"""The benchmarks behind docs/performance.md. Without names, those of its table."""

import contextlib
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy
import zmq
from bridges import link, midi, osc
from faults import neighbours, outages
from games import calls, duel
from formats import folders, projects
from harness import BIN, REAL_SONG, Request, daemon, process, run, write_clicks
from listening import beats, chords, pitch, tempos
from load import commands, crowd, launch, playing, requests, subscribers
from measures import client, spread
from network import DAEMON_ADDRESS, two_hosts
from peers import heard, hosts, resampler, stamps
from players import edits, loading
from routes import busy, routes, traces
from soak import soak
from table import print_table

TABLE = (heard, stamps, hosts, requests, subscribers, crowd, resampler, commands, launch, playing)
TABLE += (loading, edits, outages, neighbours)


def show(folder):
    subprocess.run([BIN / "bench_show"], check=True)
    write_clicks(folder / "clicks.wav", 48000, 24000, 64)
    (folder / "cues.csv").write_text("".join(f"cue{i % 50},{i * 0.06:.2f}\n" for i in range(500)))
    for count in (20, 200, 2000):
        segment = "audio = 'clicks.wav'\nbpm = 120\nloop = true\nmap = 'cues.csv'\n"
        (folder / "big.toml").write_text(
            "".join(f"[segments.s{i}]\n{segment}" for i in range(count))
        )
        start = time.perf_counter()
        with daemon("play", folder / "big.toml") as beatd:
            print(f"{count} segments: answering {time.perf_counter() - start:.3f} s after launch")
            print("  state", round_trips(beatd, 50, command={"state": {"name": "s7"}}))


def library(_):
    with daemon("play", "--bpm", 480) as beatd:
        with client(beatd, "timer", 20) as child:
            result = json.load(child.stdout)
        print(f"timer thread: {spread(result['late_us'])}, {result['cpu_percent']:.2f}% of a core")
        with client(beatd, "calls") as child:
            for name, ns in json.load(child.stdout).items():
                print(f"{name}: {ns:,.0f} ns")


def sync(_):
    epoch = 86400
    for title, delay, outage in (("direct", None, 0), ("3 ± 2 ms", "3+2", 0), ("outage", None, 5)):
        with two_hosts(delay) as net:
            options = {"host": DAEMON_ADDRESS, "prefix": net.inside("daemon")}
            elsewhere = [*net.inside("client"), "unshare", "--time", f"--monotonic={epoch}"]
            with daemon("play", "--bpm", 480, **options) as beatd:
                with client(beatd, "sync", 25 if outage else 40, epoch, prefix=elsewhere) as child:
                    if outage:
                        time.sleep(8)
                        net.plug(False)
                        time.sleep(outage)
                        net.plug(True)
                    result = json.load(child.stdout)
        index, late, unconfirmed = map(numpy.array, zip(*result["beats"]))
        print(f"{title}: clock error {spread(result['error_us'])}")
        print(f"  stated ±{result['uncertainty_us']:.0f} µs, skew {result['skew_ppm']:.1f} ppm")
        print(f"  beats {spread(late)}, {numpy.sum(numpy.diff(index) != 1)} lost or doubled")
        if outage:
            print(f"  unconfirmed beats {spread(late[unconfirmed])}; last: {unconfirmed[-1]}")


def round_trips(beatd, count, **request):
    body = Request(**request).SerializeToString()
    times = []
    with beatd.socket(zmq.REQ, beatd.control) as socket:
        for _ in range(count):
            start = time.perf_counter()
            socket.send(body)
            socket.recv()
            times.append((time.perf_counter() - start) * 1e6)
    return spread(times)


def scale(folder):
    for count in (100, 100_000, 1_000_000):
        cues = folder / "cues.csv"
        cues.write_text("".join(f"cue{i % 50},{i * 170 / count:.5f}\n" for i in range(count)))
        start = time.perf_counter()
        with daemon("play", REAL_SONG, "--bpm", 140, "--map", cues, "--paused") as beatd:
            print(f"{count} cues: answering {time.perf_counter() - start:.3f} s after launch")
            print("  position", round_trips(beatd, 2000, position={}))
            print("  seek", round_trips(beatd, 50, command={"seek": {"seconds": 1}}))
    start = time.perf_counter()
    run("beatd", "render", REAL_SONG, "--bpm", 140, "--watch", "beat/", check=True)
    print(f"render of a 175 s Ogg, 44.1 to 48 kHz: {time.perf_counter() - start:.2f} s")


def maps(folder):
    layouts = {
        "name and time": ("name,time\n", "cue{0},{1:.5f}\n", ""),
        "REAPER": ("#,Name,Start,End,Length\n", "M{0},cue{0},0:{2:06.3f},,\n", ""),
        "Audacity": ("", "{1:.6f}\t{1:.6f}\tcue{0}\n", ""),
        "JSON": ("[", '{{"Name":"Row{0}","CueName":"cue","CuePosition":{1:.5f}}},\n', "{}]"),
    }
    cues = folder / "cues"

    def load():
        with daemon("serve") as beatd:
            beatd.ask(status={})
            start = time.perf_counter()
            reply = beatd.ask(command={"load": {"bpm": 120, "maps": [str(cues)], "paused": True}})
            return (time.perf_counter() - start) * 1e3, reply

    for title, (head, row, tail) in layouts.items():
        times = []
        for count in (100_000, 1_000_000):
            rows = (row.format(i, i * 170 / count, i * 59 / count) for i in range(count))
            cues.write_text(head + "".join(rows) + tail)
            runs = [load() for _ in range(5)]
            assert not runs[0][1].HasField("error"), runs[0][1]
            times.append(numpy.median([ms for ms, _ in runs]))
        small, large = times
        print(f"{title}: {small:.0f} ms; a million {large:.0f} ms, {large / small:.1f} times")
    cues.write_text("a,1\n" * 5_000_001)
    print("5,000,001 rows: {:.0f} ms, {}".format(*load()), end="")
    os.truncate(cues, 256_000_001)
    print("256 MB: {:.0f} ms, {}".format(*load()), end="")


def main():
    others = (show, library, sync, scale, maps, projects, folders, osc, midi, link, calls, duel)
    others += (beats, tempos, pitch, chords, soak, routes, busy, traces)
    benchmarks = {each.__name__: each for each in TABLE + others}
    if unknown := set(sys.argv[1:]) - set(benchmarks):
        sys.exit(f"there is no benchmark named {unknown.pop()}; there are {', '.join(benchmarks)}")
    resource.setrlimit(resource.RLIMIT_NOFILE, resource.getrlimit(resource.RLIMIT_NOFILE)[1:] * 2)
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # An idle virtual CPU wakes milliseconds late. These loops run only when nothing else would.
        for core in os.sched_getaffinity(0):
            spin = f"while [ -d /proc/{os.getpid()} ]; do :; done"
            stack.enter_context(process(["taskset", "-c", core, "chrt", "-i", 0, "sh", "-c", spin]))
        for name in sys.argv[1:] or [each.__name__ for each in TABLE]:
            print(f"== {name}", flush=True)
            benchmarks[name](folder)
    print_table()


if __name__ == "__main__":
    main()
