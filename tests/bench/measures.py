"""What several benchmarks measure with."""

import contextlib
import json
import os
import subprocess
import time
from pathlib import Path

import numpy
from harness import BIN, process


def spread(values, unit="µs"):
    p50, p90, p99 = numpy.percentile(numpy.abs(values), [50, 90, 99])
    return f"p50 {p50:.1f}, p90 {p90:.1f}, p99 {p99:.1f} {unit} (n={len(values)})"


def jitter(values):
    """The median distance from the median."""
    return numpy.median(abs(values - numpy.median(values)))


def errors(times, truth):
    """In microseconds, from the nearest."""
    truth = numpy.array(truth)
    return numpy.array([each - truth[numpy.abs(truth - each).argmin()] for each in times]) / 1e3


def output_of(*command, **options):
    return json.loads(subprocess.check_output(list(map(str, command)), **options))


def client(beatd, *arguments, prefix=()):
    env = dict(os.environ, BEATD_ENDPOINT=beatd.control)
    return process([*prefix, BIN / "bench_client", *arguments], env=env, stdout=subprocess.PIPE)


def megabytes(child, field="VmRSS"):
    return int(Path(f"/proc/{child.pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1e3


def cpu_percent(child, seconds):
    def used():
        threads = Path(f"/proc/{child.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads)

    before = used()
    time.sleep(seconds)
    return (used() - before) / 1e7 / seconds


@contextlib.contextmanager
def recording(seconds, env, *port):
    """Yields a list that holds, after the block, the times at which clicks were heard."""
    clicks = []
    with process([BIN / "jack_listener", seconds, *port], env=env, stdout=subprocess.PIPE) as ear:
        yield clicks
        clicks += true_click_times(json.load(ear.stdout))


def true_click_times(record):
    """A cycle starts on the lower envelope of the listener's wake-ups. The envelope looks ahead,
    because after an xrun the server's timeline only ever steps later."""
    ns_per_frame = 1e9 / record["rate"]
    wake_ups = numpy.array(record["wake_ups"])
    origins = wake_ups - numpy.arange(len(wake_ups)) * record["period"] * ns_per_frame
    times = []
    for frame in record["clicks"]:
        ahead = origins[frame // record["period"] :][:48]
        if len(ahead) == 48:
            times.append(ahead.min() + (frame + record["latency"]) * ns_per_frame)
    return times
