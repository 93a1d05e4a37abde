"""beatd's timing beside that of its peers, in one run on one machine."""

import json
import os
import subprocess
import time

import numpy
import supercollider
from harness import BIN, daemon, process, write_clicks
from measures import client, errors, jitter, output_of, recording, spread
from network import DAEMON_ADDRESS, two_hosts
from sound_servers import jack_server
from table import against, row, under

PERIOD = 12347  # Frames a beat, in step with neither the buffers nor the video frames.
SECONDS = 40
BEATS = (SECONDS + 2) * 48000 // PERIOD


def click_track(folder, env):
    song = write_clicks(folder / "clicks.wav", 48000, PERIOD, 8)
    return daemon("play", song, "--bpm", 48000 * 60 / PERIOD, "--loop", device="system", env=env)


def plain_subscriber(beatd, env):
    """The errors of its arrivals and of their stamps."""
    command = [BIN / "bench_sockets", "subscribe", beatd.events, 1, BEATS]
    with process(command, stdout=subprocess.PIPE) as subscriber:
        time.sleep(1.5)
        with recording(SECONDS - 2, env) as clicks:
            arrived, _, stamps = numpy.array(json.load(subscriber.stdout)["arrived_sent_heard"]).T
    return -errors(clicks, arrived), -errors(clicks, stamps)


def heard(folder):
    late = {}
    with jack_server() as (_, env):
        with click_track(folder, env) as beatd:
            time.sleep(5)
            late["beatd"], stamps = plain_subscriber(beatd, env)
            with beatd.subscribe("beat/") as events, recording(SECONDS / 2, env) as clicks:
                arrived = [
                    events.recv_multipart() and time.monotonic_ns() for _ in range(BEATS // 2)
                ]
            in_python = -errors(clicks, arrived)
            print("dropouts:", beatd.ask(status={}).status.dropouts)
        with supercollider.clicking(48000 / PERIOD, folder, env) as link:
            with recording(SECONDS, env, "SuperCollider:out_1") as clicks:
                arrived = [link.recv(99) and time.monotonic_ns() for _ in range(BEATS)]
            late["SuperCollider"] = -errors(clicks, arrived)
        game = [BIN / "polling_game", SECONDS + 4, PERIOD]
        with process(game, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
            time.sleep(2)
            with recording(SECONDS, env) as clicks:
                seen = json.load(child.stdout)
            late["polling at 60 Hz"] = -errors(clicks, seen)
    print("heard_at_ns against the recorded click:", spread(stamps))
    for name, each in {**late, "beatd, in Python": in_python}.items():
        print(
            f"{name}: median {numpy.median(each):+.1f}, jitter {jitter(each):.1f} µs;", spread(each)
        )
    ours = late["beatd"]
    for peer in list(late)[1:]:
        against(
            "Jitter of a beat at a plain subscriber", jitter(ours), peer, jitter(late[peer]), 100
        )
    under("Its median error against the recorded click", numpy.median(abs(ours)), 100, "µs")
    if path := os.environ.get("BEATD_PLOT"):
        plot(late, path)


def plot(late, path):
    from matplotlib import pyplot

    figure, (whole, close) = pyplot.subplots(
        2, 1, figsize=(8, 5), sharex=True, layout="constrained"
    )
    for name, each in late.items():
        whole.plot(each / 1000, ".", label=name, markersize=4)
    whole.set(title="When a beat arrives, against the recorded click", ylabel="Late by, ms")
    whole.legend(ncols=3, loc="upper center").set_in_layout(False)
    whole.margins(y=0.3)
    close.plot(late["beatd"], ".", markersize=4)
    beyond = sum(abs(late["beatd"]) > 200)
    title = f"beatd alone; {beyond} beats lie beyond this scale"
    close.set(title=title, xlabel="Beat", ylabel="Late by, µs", ylim=(-200, 200))
    for axes in (whole, close):
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=90)


def generated_trace(stalls=0.0, dropouts=0.0, ppm=0):
    """Ten minutes of callbacks that wake late by about 60 µs, and in a stall by 8 ms."""
    random, count = numpy.random.default_rng(9), 56_000
    period = 512e9 / 48000 / (1 + ppm * 1e-6)
    lost = numpy.cumsum((random.random(count) < dropouts) * random.integers(1, 4, count))
    truth = 1e12 + (numpy.arange(count) + lost) * period
    late = random.exponential(numpy.where(random.random(count) < stalls, 8e6, 60e3))
    return numpy.maximum.accumulate(truth + late), truth


def recorded_trace():
    """The truth is the line under the wake-ups, through the earliest of its first and last third.
    An xrun would break that line, so the recording is made again if there is one."""
    for _ in range(5):
        with jack_server() as (_, env), daemon("serve", device="system", env=env) as beatd:
            with process([BIN / "jack_listener", 40], env=env, stdout=subprocess.PIPE) as ear:
                time.sleep(2)
                dropouts = beatd.ask(status={}).status.dropouts
                time.sleep(37)
                smooth = dropouts == beatd.ask(status={}).status.dropouts
                woke = numpy.array(json.load(ear.stdout)["wake_ups"][200:-100], dtype=float)
        if smooth:
            break
    cycles = numpy.arange(len(woke))
    late = woke - cycles * 512e9 / 48000
    ends = [part[late[part].argmin()] for part in numpy.array_split(cycles, 3)[::2]]
    return woke, numpy.polyval(numpy.polyfit(ends, woke[ends], 1), cycles)


def stamps(_):
    for name, (woke, truth) in {
        "recorded from JACK": recorded_trace(),
        "with jitter": generated_trace(),
        "with stalls": generated_trace(stalls=0.01),
        "with dropouts": generated_trace(dropouts=0.001),
        "with 100 ppm": generated_trace(ppm=100),
        "with all of those": generated_trace(0.01, 0.001, 100),
    }.items():
        trace = "".join(f"{512 * index} 512 {at:.0f}\n" for index, at in enumerate(woke))
        lines = subprocess.check_output([BIN / "bench_stamps"], input=trace, text=True).splitlines()
        wrong = (numpy.loadtxt(lines) - truth[:, None])[512:-512] / 1e3
        ours, links = numpy.percentile(abs(wrong), 99, axis=0)
        against(f"Stamp error at p99, {name}", ours, "Link", links, 5)
        centred = numpy.percentile(abs(wrong - numpy.median(wrong, axis=0)), 99, axis=0)
        print("  less each one's median error: beatd {:.1f}, Link {:.1f} µs".format(*centred))


def hosts(_):
    seconds, epoch = 75, 86400
    with two_hosts() as net:
        here, there = net.inside("daemon"), net.inside("client")
        pipe = {"stdout": subprocess.PIPE}
        with daemon("play", "--bpm", 120, host=DAEMON_ADDRESS, prefix=here) as beatd:
            with process([*here, BIN / "link_peer", seconds + 5], **pipe) as first:
                time.sleep(2)
                elsewhere = [*there, "unshare", "--time", f"--monotonic={epoch}"]
                with process([*there, BIN / "link_peer", seconds, 50], **pipe) as second:
                    with client(beatd, "sync", seconds, epoch, prefix=elsewhere) as child:
                        ours = json.load(child.stdout)["error_us"]
                    peers = [numpy.loadtxt(peer.stdout)[:, 0] for peer in (second, first)]
    links = errors(peers[0][8:], peers[1])
    print("beatd", spread(ours), "\nLink", spread(links))
    medians = [numpy.median(numpy.abs(each)) for each in (ours, links)]
    against("Error between hosts, 50 ppm apart, p50", medians[0], "Link", medians[1], 10)


def resampler(_):
    results = output_of(BIN / "bench_resampler")
    for each in results:
        print(each)
    worst = min(results, key=lambda each: each["soxr_ns"] / each["beatd_ns"])
    measure = f"Varispeed a frame, at its worst speed of {worst['speed']:g}"
    against(measure, worst["beatd_ns"], "soxr", worst["soxr_ns"], 2, "ns")
    ours, soxrs = (max(each[f"{name}_db"] for each in results) for name in ("beatd", "soxr"))
    row(
        "Its noise and aliases",
        f"{ours:.0f} dB",
        f"soxr: {soxrs:.0f} dB",
        "under -100",
        ours < -100,
    )
