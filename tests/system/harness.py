"""Starts real beatd processes on private endpoints, for system tests and benchmarks."""

import array
import contextlib
import json
import os
import re
import socket as sockets
import subprocess
import sys
import tempfile
import time
import unittest
import wave
from pathlib import Path

import zmq

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BEATD_BUILD", ROOT / "build"))
BIN = BUILD / "bin"
REAL_SONG = Path("/usr/share/games/fretsonfire/data/songs/sectoid/War of freedom/song.ogg")
PATIENCE = 30  # Seconds. Only a fault takes this long.

# Put before a command, this takes real-time priority away, even from root.
NO_PRIORITY = ["prlimit", "--rtprio=0"]
if os.geteuid() == 0:
    NO_PRIORITY += ["setpriv", "--bounding-set", "-sys_nice", "--inh-caps", "-sys_nice"]

sys.path.insert(0, str(BUILD / "python"))
from beatd.v1.control_pb2 import Reply, Request  # noqa: E402
from beatd.v1.event_pb2 import Event, Position  # noqa: E402, F401


def run(program, *arguments, **options):
    command = [BIN / program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE * 2, **options)


def eventually(holds):
    limit = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < limit, "it never came true"
        time.sleep(0.01)


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


@contextlib.contextmanager
def process(command, **options):
    """Runs a program for the length of a `with` block."""
    with subprocess.Popen(list(map(str, command)), text=True, **options) as child:
        try:
            yield child
        finally:
            child.terminate()
            try:
                child.wait(5)
            except subprocess.TimeoutExpired:
                child.kill()


def write_clicks(path, rate, period, count, floor=0):
    """With a `floor`, no sample is zero, so a listener can tell a gap."""
    with wave.open(str(path), "wb") as out:
        out.setparams((1, 2, rate, 0, "NONE", ""))
        out.writeframes((b"\xff\x7f" + floor.to_bytes(2, "little") * (period - 1)) * count)
    return path


def rendered_left(path):
    """The left channel of what `beatd render --out` wrote."""
    data = path.read_bytes()
    return array.array("f", data[data.index(b"data") + 8 :])[::2]


class Daemon:
    def __init__(self, child):
        self.process = child
        self.log = ""
        while not (found := re.search(r"events on (\S+), control on (\S+)", self.log)):
            line = child.stderr.readline()
            if not line:
                raise RuntimeError(f"beatd did not start: {self.log}")
            self.log += line
        self.events, self.control = found.groups()
        self.context = zmq.Context()

    def socket(self, kind, endpoint):
        socket = self.context.socket(kind)
        socket.rcvtimeo = PATIENCE * 1000
        socket.connect(endpoint)
        return socket

    def subscribe(self, *topics):
        """Returns once the daemon is known to have the subscriptions."""
        socket = self.socket(zmq.SUB, self.events)
        socket.subscribe("status/")
        socket.recv_multipart()
        for topic in topics:
            socket.subscribe(topic)
        # Subscriptions travel in order, so a plan shows that those before it have arrived.
        socket.subscribe("plan/")
        while socket.recv_multipart()[0] != b"plan/":
            self.ask(command={"gain": {"value": 1}})
        socket.unsubscribe("plan/")
        if "status/" not in topics:
            socket.unsubscribe("status/")
        return socket

    def ask_raw(self, *frames):
        with self.socket(zmq.REQ, self.control) as socket:
            socket.send_multipart(frames)
            return Reply.FromString(socket.recv())

    def ask(self, **request):
        return self.ask_raw(Request(**request).SerializeToString())

    def status(self):
        return self.ask(status={}).status

    def position(self, player=""):
        return self.ask(position={"player": player}).position.position

    def ctl(self, *arguments, **options):
        return run("beatctl", "--endpoint", self.control, *arguments, **options)


def receive(socket):
    topic, body = socket.recv_multipart()
    event = Event.FromString(body)
    assert event.topic == topic.decode()
    return event


def named(name):
    return lambda event: event.name == name


def receive_until(socket, last):
    events = [receive(socket)]
    limit = time.monotonic() + PATIENCE
    while not last(events[-1]):
        assert time.monotonic() < limit, "the awaited event never came"
        events.append(receive(socket))
    return events


@contextlib.contextmanager
def daemon(*arguments, device="null", host="127.0.0.1", prefix=(), env=None, endpoint=None):
    """An `endpoint` is an ipc:// one, which reaches across network namespaces."""
    events, control = (f"{endpoint}-events", endpoint) if endpoint else (f"tcp://{host}:*",) * 2
    endpoints = ["--events", events, "--control", control]
    command = [
        *prefix,
        BIN / "beatd",
        *arguments,
        *(["--device", device] if device else []),
        *endpoints,
    ]
    with process(command, stderr=subprocess.PIPE, env=env) as child:
        running = Daemon(child)
        try:
            yield running
        finally:
            running.context.destroy(linger=0)


def read_until(stream, pattern):
    """The first match in the lines of a program's output, and all the lines up to it."""
    lines = []
    for line in stream:
        lines.append(line)
        if found := re.search(pattern, line):
            return found, lines
    raise AssertionError(f"{pattern} never came in {lines}")


def bounded(*command):
    """So that a test which reads from it ends by itself."""
    return ["timeout", PATIENCE * 2, *command]


@contextlib.contextmanager
def bridge(beatd, *arguments, prefix=(), env=None):
    """Yields the process once it follows the daemon, with its web address in `url`."""
    command = [*prefix, BIN / "beatbridge", "--endpoint", beatd.control, *arguments]
    with process(command, stderr=subprocess.PIPE, env=env) as child:
        _, lines = read_until(child.stderr, "following the daemon")
        child.url = (re.findall(r"monitor is at (\S+)", "".join(lines)) or [None])[0]
        yield child


def free_port(kind=sockets.SOCK_STREAM):
    with sockets.socket(sockets.AF_INET, kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def assert_fails_with(self, result, words):
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertEqual(len(result.stderr.splitlines()), 1, result.stderr)
        self.assertIn(words, result.stderr)
