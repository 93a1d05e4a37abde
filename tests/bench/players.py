"""One player's heavy work, against another player's commands and sound."""

import os
import random
import shutil
import subprocess
import time

import numpy
import zmq
from harness import BIN, REAL_SONG, Reply, Request, daemon
from measures import spread
from sound_servers import jack_server
from table import row, under

BUFFER_NS = 512 / 48000 * 1e9


def buffers_to_land(socket, latency_ns, **command):
    """From sending a command to the frame on which it lands, less the device's latency."""
    sent = time.monotonic_ns()
    socket.send(Request(command=command).SerializeToString())
    reply = Reply.FromString(socket.recv())
    assert reply.HasField("receipt"), reply
    return (reply.receipt.heard_at_ns - latency_ns - sent) / BUFFER_NS


def beside(beatd, heavy):
    """The landings of commands for `main`, for as long as a command for another player takes."""
    latency_ns = beatd.ask(status={}).status.device_latency_ns
    buffers = []
    with beatd.socket(zmq.REQ, beatd.control) as slow:
        with beatd.socket(zmq.REQ, beatd.control) as quick:
            slow.send(Request(command=dict(heavy, player="other")).SerializeToString())
            while not buffers or not slow.poll(0):
                seek = {"seek": {"seconds": random.uniform(0, 20)}}
                command = random.choice([{"pause": {}}, {"resume": {}}, seek])
                buffers.append(buffers_to_land(quick, latency_ns, **command))
                time.sleep(random.uniform(0.005, 0.03))
        reply = Reply.FromString(slow.recv())
        assert reply.HasField("receipt"), reply
    return buffers


def loading(folder):
    mix = folder / "mix.ogg"
    subprocess.run(["sox", "-V1", REAL_SONG, mix, "repeat", "40"], check=True)
    with jack_server() as (_, env):
        env["XDG_CACHE_HOME"] = folder / "cache"
        with daemon("play", REAL_SONG, "--bpm", 140, device="system", env=env) as beatd:
            buffers = []
            for _ in range(3):
                shutil.rmtree(folder / "cache", ignore_errors=True)
                os.utime(mix)  # So that it is decoded again too.
                buffers += beside(beatd, {"load": {"path": str(mix)}})
            status = beatd.ask(status={}).status
    print(f"{spread(buffers, 'buffers')}; {status.starved_blocks} starved blocks")
    measure = "A command while another player loads a two-hour Ogg, less the latency, p99"
    under(measure, numpy.percentile(buffers, 99), 2, "buffers")


def edits(folder):
    timed = subprocess.run([BIN / "bench_edits"], check=True, capture_output=True, text=True)
    print(timed.stdout, end="")
    under("`add-cue` among a million cues, p99", float(timed.stdout.split()[-2]), 5, "ms")

    cues = folder / "cues.csv"
    cues.write_text("".join(f"cue{i % 50},{i * 170e-6:.5f}\n" for i in range(1_000_000)))
    with jack_server() as (_, env):
        with daemon(
            "play", REAL_SONG, "--bpm", 140, "--map", cues, device="system", env=env
        ) as beatd:
            before = beatd.ask(status={}).status

            def add_cue():
                return {"add_cue": {"name": "new", "at": {"seconds": random.uniform(0, 170)}}}

            buffers = []
            with beatd.socket(zmq.REQ, beatd.control) as socket:
                for _ in range(300):
                    buffers.append(buffers_to_land(socket, before.device_latency_ns, **add_cue()))
                    time.sleep(random.uniform(0.005, 0.03))
                batch = {"commands": [add_cue() for _ in range(250)]}
                whole = buffers_to_land(socket, before.device_latency_ns, batch=batch)
            after = beatd.ask(status={}).status
    print(f"over the socket: {spread(buffers, 'buffers')}; a batch of 250: {whole:.1f} buffers")
    gaps = after.starved_blocks - before.starved_blocks + after.dropouts - before.dropouts
    row("Gaps in the sound from 550 of those", str(gaps), "", "none", gaps == 0)
