"""The ways from a program to the loudspeaker that desktops have, with no options and no priority.

With $BEATD_TRACES, `traces` writes the recordings that the audio clock is tested on to that folder.
"""

import contextlib
import json
import os
import subprocess
import time
from pathlib import Path

import numpy
from harness import BIN, NO_PRIORITY, daemon, process, write_clicks
from measures import errors, jitter, output_of, true_click_times
from sound_servers import as_jack_client, jack_server, pipewire_server, pulse_on_jack, realtime_kit
from table import row

SECONDS = int(os.environ.get("BEATD_ROUTE_SECONDS", 25))
CLICK_FRAMES = 6000
ROUTES = ["jack", "pulseaudio"]
ROUTES += [f"{plugin}-{size}" for plugin in ("pipewire", "pulse") for size in (256, 1024, 2048)]
ROUTES = os.environ.get("BEATD_ROUTES", " ".join(ROUTES)).split()


@contextlib.contextmanager
def route(name, folder):
    """Yields a player's environment and device, and a function that starts a listener."""
    with contextlib.ExitStack() as stack:
        if name == "jack":
            _, env = stack.enter_context(jack_server())
            device, port, ears = "system", "PortAudio:out_0", env
        elif name == "pulseaudio":
            _, env = stack.enter_context(pulse_on_jack(folder))
            device, port, ears = "", "front-left", env
        else:
            plugin, quantum = name.split("-")
            _, env = stack.enter_context(pipewire_server(folder, int(quantum), plugin))
            device, port, ears = "", "output_FL", as_jack_client(env)

        def listen(seconds):
            return process([BIN / "jack_listener", seconds, port], env=ears, stdout=subprocess.PIPE)

        yield env, device, listen


@contextlib.contextmanager
def busy_threads(count):
    with contextlib.ExitStack() as stack:
        for _ in range(count):
            spin = f"while [ -d /proc/{os.getpid()} ]; do :; done"
            stack.enter_context(process(["sh", "-c", spin]))
        yield


def measure(title, name, folder, busy=0, more_env={}):
    song = write_clicks(folder / "clicks.wav", 48000, CLICK_FRAMES, 64, floor=2000)
    with route(name, folder) as (env, device, listen), busy_threads(busy):
        options = {"device": device, "env": env | more_env, "prefix": NO_PRIORITY}
        launched = time.monotonic_ns()
        with daemon("play", song, "--bpm", 480, "--loop", **options) as beatd:
            now = beatd.ask(position={}).position
            first_sound = (now.heard_at_ns - launched) / 1e6 - now.position.seconds * 1e3
            time.sleep(1.7 - now.position.seconds)  # The listener takes 0.3 s to connect.
            with listen(SECONDS) as ear:
                # The subscriber has priority if it can, so that only beatd's delay is counted.
                prefix = ["chrt", "-f", 1] if os.geteuid() == 0 else []
                beats = [BIN / "bench_sockets", "subscribe", beatd.events, 1, SECONDS * 8]
                arrived, _, stamps = numpy.array(output_of(*prefix, *beats)["arrived_sent_heard"]).T
                record = json.load(ear.stdout)
            status = beatd.ask(status={}).status
    clicks = [each for each in true_click_times(record) if stamps[0] < each < stamps[-1]]
    wrong, late = -errors(clicks, stamps), -errors(clicks, arrived)
    median = numpy.median(wrong)
    stray = numpy.percentile(abs(wrong - median), 90)
    lost = record["silent_frames"]
    print(
        f"{title}: blocks of {status.block_frames}, "
        f"latency {status.device_latency_ns / 1e6:.0f} ms, "
        f"{status.dropouts} dropouts, {status.rate_error_ppm:+.0f} ppm, first sound after "
        f"{first_sound:.0f} ms; beats arrive with {jitter(late):.0f} µs of jitter, and "
        f"{numpy.percentile(abs(late - numpy.median(late)), 99):.0f} µs at p99"
    )
    figure = f"{lost} frames lost; stamps {stray:.0f} µs from their median of {median:+.0f} µs"
    target = "none; 250 µs; 2 ms"
    row(title, figure, "", target, lost == 0 and stray < 250 and abs(median) < 2000)


def routes(folder):
    for name in ROUTES:
        measure(name, name, folder)


def busy(folder):
    for name in ("pipewire-1024", "pulse-1024"):
        measure(f"{name}, four busy threads", name, folder, 4)
        with realtime_kit(folder) as (_, variable):
            measure(f"{name}, the same with RealtimeKit", name, folder, 4, variable)


def steady_trace(name, folder, load):
    """A stall of the machine makes the server itself skip, so the recording is then made again."""
    song = write_clicks(folder / "clicks.wav", 48000, CLICK_FRAMES, 64)
    for _ in range(5):
        with route(name, folder) as (env, device, listen), busy_threads(load):
            command = [*NO_PRIORITY, BIN / "bench_trace", song, 9, device]
            with process(command, env=env, stdout=subprocess.PIPE) as player:
                time.sleep(1.7)
                with listen(6.5) as ear:
                    calls = numpy.loadtxt(player.stdout, dtype=numpy.int64)
                    clicks = numpy.array(true_click_times(json.load(ear.stdout)))
        origins = calls[:, 2] + calls[:, 3] - calls[:, 0] * 1e9 / 48000
        if abs(origins[-10:].min() - origins[:10].min()) < 1e6:
            break
    return calls, clicks


def traces(folder):
    for name, load in [(name, 0) for name in ROUTES] + [("pulse-1024", 4)]:
        calls, clicks = steady_trace(name, folder, load)
        first, frames, woke, lead, underflow = calls.T
        heard = numpy.rint(numpy.interp(clicks, woke + lead, first) / CLICK_FRAMES) * CLICK_FRAMES
        # Two lists, each after its length. Times are microseconds from the first callback.
        lines = [f"{len(calls)}"]
        columns = frames, (woke - woke[0]) // 1000, lead // 1000, underflow
        lines += [" ".join(map(str, each)) for each in zip(*columns)]
        lines += [f"{len(clicks)}"]
        lines += [f"{frame:.0f} {(at - woke[0]) / 1000:.0f}" for frame, at in zip(heard, clicks)]
        file = Path(os.environ.get("BEATD_TRACES", folder), f"{name}{'-busy' * bool(load)}.txt")
        file.write_text("\n".join(lines) + "\n")
        print(f"{file.name}: {len(calls)} callbacks and {len(clicks)} clicks")
