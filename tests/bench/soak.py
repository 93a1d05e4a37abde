"""Twenty minutes of random commands on a real device, with clients coming and going."""

import collections
import contextlib
import json
import os
import random
import subprocess
import time

import zmq
from harness import BIN, REAL_SONG, daemon, process, receive, write_clicks
from measures import megabytes
from sound_servers import jack_server

SHOW = f"""start = "song"
[segments.song]
audio = "{REAL_SONG}"
bpm = 140
loop = true
[segments.a]
stems = {{ low = "clicks.wav", high = "clicks.wav" }}
bpm = 120
loop = true
cues = [{{ name = "sword", at = "1.2s" }}]
[segments.b]
audio = "clicks.wav"
bpm = 240
[playlists.list]
items = ["a", "b"]
[stingers.hit]
audio = "clicks.wav"
"""
COMMANDS = """state song, state a, state list, next, stinger hit, stinger hit --player effects,
pause, resume, resume, play, seek 1.5s, seek bar 2 --at bar, speed 1, speed 1.7 --over 1s,
speed 0.6, reload, gain 0.5 --over 1s, layer low 0.3, add-cue bolt 0.7s, remove-cue bolt, loop on,
restart, nudge 5ms"""
TOPICS = ["beat/", "bar/", "cue/", "segment/", "transport/", "lead/350ms/beat/", "grid/16n/"]


def visit(beatd, chance):
    """A client that stays for a while."""
    lead = f"lead/{chance.randrange(1, 9000)}ms/"
    topic = chance.choice([lead + "beat/", lead + "cue/", "grid/8t/", "feature/main/loudness/"])
    if chance.random() < 0.5:
        command = [BIN / "beatctl", "--endpoint", beatd.control, "watch", topic]
        return process(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    never_read = beatd.socket(zmq.SUB, beatd.events)
    never_read.subscribe(topic)
    return never_read


def soak(folder):
    minutes = float(os.environ.get("BEATD_SOAK_MINUTES", 20))
    chance = random.Random(9)
    write_clicks(folder / "clicks.wav", 44100, 22050, 8)
    (folder / "show.toml").write_text(SHOW)
    sequences, beats, counts = {}, [], collections.Counter()
    with contextlib.ExitStack() as stack:
        env = stack.enter_context(jack_server(1024))[1]
        options = [folder / "show.toml", "--resume-file", folder / "place.json"]
        beatd = stack.enter_context(daemon("play", *options, device="system", env=env))
        events = stack.enter_context(beatd.subscribe("status/", *TOPICS))
        watch = [BIN / "beatctl", "--endpoint", beatd.control, "watch", "beat/", "--json"]
        stack.enter_context(process(watch, stdout=stack.enter_context(open(folder / "seen", "w"))))
        visitors = [stack.enter_context(contextlib.ExitStack()) for _ in range(12)]
        start = report_at = time.monotonic()
        while time.monotonic() < start + 60 * minutes:
            refused = beatd.ctl(*chance.choice(COMMANDS.split(",")).split()).returncode
            counts["refused commands" if refused else "commands"] += 1
            if chance.random() < 0.5:
                place = chance.choice(visitors)
                place.close()
                place.enter_context(visit(beatd, chance))
                counts["visitors"] += 1
            time.sleep(chance.uniform(0, 0.5))
            while events.poll(0):
                event = receive(events)
                counts["events"] += 1
                counts["lost"] += (
                    event.sequence - sequences.get(event.topic, event.sequence - 1) - 1
                )
                sequences[event.topic] = event.sequence
                beats += [event.id] * event.topic.startswith("beat/")
            if time.monotonic() >= report_at:
                report_at += 120
                files = len(os.listdir(f"/proc/{beatd.process.pid}/fd"))
                elapsed = time.monotonic() - start
                print(f"{elapsed:.0f} s: {megabytes(beatd.process):.1f} MB, {files} files")
        status = beatd.ask(status={}).status
        print(f"at the end: {megabytes(beatd.process):.1f} MB")
    seen = [json.loads(line)["id"] for line in (folder / "seen").read_text().splitlines()]
    missed = set(beats[10:-10]) - set(seen)
    invented = set(seen[10:-10]) - set(beats)
    print(dict(counts), f"dropouts {status.dropouts}, starved blocks {status.starved_blocks}")
    print(f"of {len(beats)} beats, {len(beats) - len(set(beats))} came twice")
    print(f"a library client missed {len(missed)}, had {len(seen) - len(set(seen))} twice", end="")
    print(f" and had {len(invented)} that were not heard")
