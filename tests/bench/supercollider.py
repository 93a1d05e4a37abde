"""SuperCollider's server playing clicks and reporting them with SendTrig, without its language."""

import contextlib
import socket
import struct
import subprocess

from harness import eventually, free_port, process


def synth_definition(hertz):
    """Version 2 of the file format: one Impulse feeds both Out and SendTrig."""

    def text(name):
        return bytes([len(name)]) + name

    def unit(name, inputs, outputs):
        sources = b"".join(struct.pack(">ii", *source) for source in inputs)
        return (
            text(name)
            + struct.pack(">biih", 2, len(inputs), outputs, 0)
            + sources
            + b"\2" * outputs
        )

    frequency, zero, impulse = (-1, 0), (-1, 1), (0, 0)
    units = unit(b"Impulse", [frequency, zero], 1) + unit(b"Out", [zero, impulse], 0)
    units += unit(b"SendTrig", [impulse, zero, zero], 0)
    head = b"SCgf" + struct.pack(">ih", 2, 1) + text(b"click")
    return head + struct.pack(">iffiii", 2, hertz, 0, 0, 0, 3) + units + b"\0\0"


def message(address, tags, arguments):
    def padded(word):
        return word + bytes(4 - len(word) % 4)

    return padded(address) + padded(b"," + tags) + arguments + bytes(-len(arguments) % 4)


@contextlib.contextmanager
def clicking(hertz, folder, env):
    """Yields the socket on which its /tr messages come."""
    port = free_port(socket.SOCK_DGRAM)
    command = ["scsynth", "-u", port, "-B", "127.0.0.1", "-R", 0, "-D", 0, "-i", 0, "-o", 1]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with process(command, env=dict(env, HOME=folder), **quiet):
        with socket.socket(type=socket.SOCK_DGRAM) as link:
            link.connect(("127.0.0.1", port))
            link.settimeout(2)

            def done(*words):
                with contextlib.suppress(OSError):
                    link.send(message(*words))
                    return link.recv(999).startswith(b"/done")

            eventually(lambda: done(b"/notify", b"i", struct.pack(">i", 1)))
            synth = synth_definition(hertz)
            assert done(b"/d_recv", b"b", struct.pack(">i", len(synth)) + synth)
            link.send(message(b"/s_new", b"siii", b"click\0\0\0" + struct.pack(">iii", 1000, 0, 0)))
            yield link
