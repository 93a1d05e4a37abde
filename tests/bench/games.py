"""The bindings, and the example game."""

import os
import subprocess

import bindings
import numpy
from harness import BIN, daemon, process, read_until, receive
from measures import spread


def calls(folder):
    with daemon("play", "--bpm", 120) as beatd:
        for language in (bindings.c, bindings.csharp, bindings.python):
            env = bindings.environment(BEATD_ENDPOINT=beatd.control)
            result = subprocess.check_output([*language(folder), "time"], env=env, text=True)
            print(f"{language.__name__}: {result}", end="")


def duel(_):
    with process(["Xvfb", "-displayfd", 1, "-nolisten", "tcp"], stdout=subprocess.PIPE) as screen:
        env = dict(os.environ, DISPLAY=f":{screen.stdout.readline().strip()}")
        with daemon("play", BIN / "duel-music/show.toml", "--paused") as beatd:
            subscriber = beatd.subscribe("cue/main/attack/")
            command = [BIN / "beatd_duel", "--autoplay", "--blows", 24, "--join", beatd.control]
            with process(command, env=env, stdout=subprocess.PIPE) as game:
                read_until(game.stdout, "ready")
                beatd.ctl("resume", "--after", "500ms")
                blows = dict(line.split()[1:] for line in game.stdout)
            cues = [receive(subscriber) for _ in blows]
    errors = numpy.array([int(blows[cue.id]) - cue.heard_at_ns for cue in cues]) / 1e6
    print(f"blows against their cues: {spread(errors, 'ms')}, worst {abs(errors).max():.1f} ms")
    passes = {
        (cue.position.segment, cue.position.loop_index, round(cue.position.speed, 2))
        for cue in cues
    }
    print("through", sorted(passes))
