"""The bridge's outputs, as programs that share no code with it receive them."""


import socket
import struct
import subprocess
import time

import numpy
from harness import BIN, Event, bridge, daemon, process, write_clicks
from measures import errors, recording, spread
from network import two_hosts
from sound_servers import jack_server

SO_TIMESTAMPNS = 35


def osc(_):
    with daemon("play", "--bpm", 480) as beatd, socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        receiver.settimeout(5)
        # Late, so that the stamps have arrived by then and do not share the moment.
        subscriber = beatd.subscribe("lead/-50ms/beat/")
        queued, read = [], []
        with bridge(beatd, "--osc", receiver.getsockname()[1]):
            while len(read) < 200:
                packet, [(_, _, stamp)], _, _ = receiver.recvmsg(999, 64)
                now, wall = time.monotonic_ns(), time.time_ns()
                seconds, nanoseconds = struct.unpack("qq", stamp)
                if packet.startswith(b"/beatd/beat"):
                    queued.append(seconds * 10**9 + nanoseconds - wall + now)
                    read.append(now)
        due = []
        while not due or due[-1] < read[-1]:
            due.append(Event.FromString(subscriber.recv_multipart()[1]).heard_at_ns)
    for title, times in (("in the receiver's socket", queued), ("read by Python", read)):
        print(f"OSC {title}:", spread(errors(times[8:], due)))


def midi(_):
    with jack_server() as (_, env), daemon("play", "--bpm", 123, device="system", env=env) as beatd:
        dump = ["timeout", 25, "stdbuf", "-oL", "jack_midi_dump", "-a"]
        with process(dump, env=env, stdout=subprocess.PIPE) as monitor:
            with bridge(beatd, "--midi", "jack:midi-monitor", env=env):
                lines = [line.split() for line in monitor.stdout]
    frames = numpy.array([int(line[0].rstrip(":")) for line in lines if line[1:2] == ["f8"]])[100:]
    print("MIDI clock, each interval:", spread(numpy.diff(frames) / 0.048 - 60e6 / 123 / 24))


def link(folder):
    song = write_clicks(folder / "clicks.wav", 48000, 12000, 8)
    with jack_server() as (_, env), two_hosts() as net:
        here = {"device": "system", "env": env, "prefix": net.inside("daemon")}
        with daemon("play", song, "--bpm", 240, "--loop", **here) as beatd:
            leader = [*net.inside("daemon"), BIN / "beatlink", "--endpoint", beatd.control]
            follower = [*net.inside("client"), BIN / "link_peer", 36]
            with process(leader), process(follower, stdout=subprocess.PIPE) as peer:
                time.sleep(3)
                with recording(30, env) as clicks:
                    beats = [int(line.split()[0]) for line in peer.stdout]
    print("a Link peer against the recorded click:", spread(errors(clicks, beats)))
