"""What the daemon costs, and how it bears a crowd."""

import collections
import contextlib
import json
import os
import random
import subprocess
import time

import numpy
import zmq
from harness import BIN, REAL_SONG, Request, daemon, process, run, write_clicks
from measures import client, cpu_percent, errors, megabytes, output_of, recording, spread
from network import DAEMON_ADDRESS, two_hosts
from sound_servers import jack_server
from table import against, row, under


@contextlib.contextmanager
def bare(role):
    with process([BIN / "bench_sockets", role], stdout=subprocess.PIPE) as server:
        yield server.stdout.readline().strip()


def requests(_):
    ours, theirs = [], []
    with daemon("play", REAL_SONG, "--bpm", 140) as beatd, bare("echo") as echo:
        for _ in range(20):
            for endpoint, trips in ((beatd.control, ours), (echo, theirs)):
                trips += output_of(BIN / "bench_sockets", "ask", endpoint, 2000)
    ours, theirs = (numpy.median(trips) / 1e3 for trips in (ours, theirs))
    against("Position over REQ/REP, p50", ours, "bare echo", theirs, 1 / 1.3)


def subscribers(_):
    def to_the_last(endpoint):
        result = output_of(BIN / "bench_sockets", "subscribe", endpoint, 1000, 30)
        return result["lost"], [
            (last - sent) / 1e6 for last, sent, _ in result["arrived_sent_heard"]
        ]

    ours, theirs, lost = [], [], 0
    for _ in range(3):
        with daemon("play", "--bpm", 240) as beatd:
            missing, times = to_the_last(beatd.events)
        ours, lost = ours + times, lost + missing
        with bare("publish") as endpoint:
            theirs += to_the_last(endpoint)[1]
    ours, theirs = numpy.median(ours), numpy.median(theirs)
    against("A beat to the last of 1,000 subscribers, p50", ours, "bare PUB", theirs, 1 / 1.2, "ms")
    row("Events that they lost", str(lost), "", "none", lost == 0)


def crowd(_):
    def sent_bytes():
        statistics = "/sys/class/net/eth0/statistics/tx_bytes"
        return int(subprocess.check_output([*net.inside("daemon"), "cat", statistics]))

    traffic, cpu, worst = {}, [], []
    for bpm in (60, 960):
        with two_hosts() as net:
            with daemon(
                "play", "--bpm", bpm, host=DAEMON_ADDRESS, prefix=net.inside("daemon")
            ) as beatd:
                with client(beatd, "crowd", 1000, 52, prefix=net.inside("client")) as child:
                    print("while they join:", f"{cpu_percent(beatd.process, 20):.1f}% of a core")
                    before, start = sent_bytes(), time.monotonic()
                    cpu.append(cpu_percent(beatd.process, 30))
                    traffic[bpm] = (sent_bytes() - before) / (time.monotonic() - start) / 1000
                    result = json.load(child.stdout)
                print(bpm, "BPM:", result, f"{megabytes(beatd.process):.0f} MB")
                worst.append(result)
    under("The daemon with 1,000 library clients", max(cpu), 25, "% of a core")
    error = max(each["worst_error_us"] for each in worst)
    behind = sum(each["not_following"] + each["lost"] for each in worst)
    row(
        "Their sync",
        f"{behind} lost beats or clients, worst clock {error:.0f} µs",
        "",
        "all within 1 ms",
        behind == 0 and error < 1000,
    )
    rates = f"{traffic[60]:,.0f} and {traffic[960]:,.0f} bytes a second"
    row(
        "Traffic to each, at 1 and 16 beats a second",
        rates,
        "",
        "no growth",
        traffic[960] < 1.05 * traffic[60],
    )


def commands(folder):
    song = write_clicks(folder / "click.wav", 48000, 48000 * 30, 1)
    seek = Request(command={"seek": {"seconds": 0}}).SerializeToString()
    with jack_server() as (_, env), daemon(
        "play", song, "--bpm", 120, device="system", env=env
    ) as beatd:
        sent = []
        with beatd.socket(zmq.REQ, beatd.control) as socket, recording(22, env) as clicks:
            for _ in range(100):
                time.sleep(random.uniform(0.15, 0.25) if sent else 1)
                sent.append(time.monotonic_ns())
                socket.send(seek)
                socket.recv()
        latency = beatd.ask(status={}).status.device_latency_ns
    buffers = (errors(clicks, sent) - latency / 1e3) / (512 / 0.048)
    print("beyond the device's latency:", spread(buffers, "buffers"))
    under(
        f"Command to its first sample, less the latency, worst of {len(buffers)}",
        buffers.max(),
        2,
        "buffers",
    )


def long_songs(folder):
    """A real song, and the same repeated for two hours, in three formats."""
    for ending in ("wav", "mp3", "ogg"):
        short, long = folder / f"short.{ending}", folder / f"long.{ending}"
        if ending == "mp3":
            subprocess.run(["lame", "--quiet", "-t", folder / "short.wav", short], check=True)
            long.write_bytes(short.read_bytes() * 41)
        else:
            subprocess.run(["sox", "-V1", REAL_SONG, short], check=True)
            subprocess.run(["sox", "-V1", short, long, "repeat", "40"], check=True)
        yield short
        yield long
        long.unlink()


def first_sound(song, *options, **where):
    """The median time from the launch, in ms, and the peak of memory, without a server's."""
    times = []
    for attempt in range(5):
        start = time.monotonic_ns()
        with daemon("play", song, *options, **where) as beatd:
            now = beatd.ask(position={}).position
            times.append((now.heard_at_ns - start) / 1e6 - now.position.seconds * 1e3)
            if attempt == 0:  # The seek waits until that much has been decoded.
                beatd.ask(command={"seek": {"seconds": 7000 if song.stem == "long" else 170}})
                memory = megabytes(beatd.process, "VmHWM") - megabytes(beatd.process, "RssShmem")
    return numpy.median(times), memory


def launch(folder):
    results = collections.defaultdict(list)
    with jack_server() as (_, env):
        env["XDG_CACHE_HOME"] = folder / "cache"
        start = time.monotonic()
        run("beatd", "devices", env=env)
        print(f"starting and ending PortAudio alone: {(time.monotonic() - start) * 1e3:.0f} ms")
        # ALSA's JACK plugin makes PortAudio join the server twice more, only to list devices.
        # PortAudio aborts if ALSA names no device at all.
        (folder / "alsa.conf").write_text("pcm.absent { type hw card 31 }\n")
        routes = {
            "null device": {"env": env},
            "JACK alone": {
                "device": "system",
                "env": dict(env, ALSA_CONFIG_PATH=folder / "alsa.conf"),
            },
            "JACK with ALSA's plugins": {"device": "system", "env": env},
        }
        for song in long_songs(folder):
            run("beatd", "analyze", song, env=env, check=True)
            os.sync()
            for route, where in routes.items():
                for tempo in (["--bpm", 140], []):
                    took, memory = first_sound(song, *tempo, **where)
                    print(
                        f"{song.name}, {route}, {tempo or 'cached'}: {took:.0f} ms, {memory:.0f} MB"
                    )
                    results[route].append((took, memory))
    for route, figures in results.items():
        under(f"Launch to first sound, worst song, {route}", max(figures)[0], 150, "ms")
    largest = max(memory for figures in results.values() for _, memory in figures)
    under("Memory, worst song", largest, 100, "MB")


def playing(_):
    with jack_server() as (_, env):
        with daemon("play", REAL_SONG, "--bpm", 140, device="system", env=env) as beatd:
            command = [BIN / "bench_sockets", "subscribe", beatd.events, 10, 100]
            with process(command, stdout=subprocess.DEVNULL):
                time.sleep(3)
                ours = cpu_percent(beatd.process, 30)
            with process([BIN / "jack_listener", 20], env=env) as bare_client:
                time.sleep(2)
                print(f"a bare JACK client: {cpu_percent(bare_client, 15):.2f}% of a core")
    under("Playing an Ogg to 10 subscribers", ours, 1, "% of a core")
