"""How soon faults are told and mended, and what a bad neighbour can do."""

import contextlib
import signal
import subprocess
import time

import numpy
import zmq
from harness import BIN, Event, daemon, eventually, process, receive_until
from measures import jitter, megabytes, output_of, spread
from sound_servers import jack_server, pulse_server
from table import row, under


def milliseconds_until(events, last):
    start = time.monotonic()
    receive_until(events, last)
    return (time.monotonic() - start) * 1e3


def outages(folder):
    told, exits = [], []
    for title, server_of, device, how in (
        ("jackd killed", jack_server, "system", signal.SIGKILL),
        ("jackd stopped", jack_server, "system", signal.SIGSTOP),
        ("PulseAudio killed", lambda: pulse_server(folder), "pulse", signal.SIGKILL),
    ):
        with contextlib.ExitStack() as stack:
            server, env = stack.enter_context(server_of())
            beatd = stack.enter_context(daemon("play", "--bpm", 1200, device=device, env=env))
            events = stack.enter_context(beatd.subscribe("status/", "beat/"))
            for last in (False, False, True):
                time.sleep(3)
                # An idle PulseAudio can take longer than that to start.
                eventually(lambda: beatd.status().device_running)
                time.sleep(0.5)
                while events.poll(0):
                    events.recv_multipart()
                server.send_signal(how)
                told.append(milliseconds_until(events, lambda event: event.name == "device_lost"))
                if last:
                    break
                time.sleep(2)
                if how == signal.SIGSTOP:
                    server.send_signal(signal.SIGCONT)
                else:
                    server.wait()
                    server, _ = stack.enter_context(server_of())
                back = milliseconds_until(events, lambda event: event.kind == Event.BEAT)
                print(f"{title}: told in {told[-1]:.0f} ms, playing {back:.0f} ms after its return")
            start = time.monotonic()
            beatd.process.terminate()
            assert beatd.process.wait(10) == 0
            exits.append(time.monotonic() - start)
            server.send_signal(signal.SIGCONT)
    under("Subscribers are told of a lost device, worst of 9", max(told), 250, "ms")
    under("Exit with the device lost, worst of 3", max(exits), 2, "s")


def beats_at_a_subscriber(beatd, *prefix):
    result = output_of(*prefix, BIN / "bench_sockets", "subscribe", beatd.events, 1, 80)
    arrived, sent, heard = numpy.array(result["arrived_sent_heard"]).T
    return (arrived - heard) / 1e3, (sent - heard) / 1e3, result["lost"]


def neighbours(_):
    with jack_server() as (_, env), daemon("play", "--bpm", 480, device="system", env=env) as beatd:
        time.sleep(3)
        # The flooders take every core, so the subscriber needs priority to be run at all.
        quiet, _, _ = beats_at_a_subscriber(beatd, "chrt", "-f", 1)
        flood = [BIN / "bench_sockets", "flood", beatd.control, 12]
        with process(flood, stdout=subprocess.PIPE) as one, process(
            flood, stdout=subprocess.PIPE
        ) as two:
            flooded, _, lost = beats_at_a_subscriber(beatd, "chrt", "-f", 1)
            rate = int(one.stdout.read()) + int(two.stdout.read())
        dropouts = beatd.ask(status={}).status.dropouts
    for title, late in (("quiet", quiet), (f"{rate:,} requests a second", flooded)):
        print(f"{title}: jitter {jitter(late):.1f} µs;", spread(late))
    moved = abs(numpy.median(flooded) - numpy.median(quiet))
    under(f"A flood of {rate:,} requests a second moves the beats by", moved, 100, "µs")
    print("lost:", lost, "dropouts:", dropouts)

    with daemon("play", "--bpm", 9000) as beatd, beatd.context.socket(zmq.SUB) as stalled:
        stalled.rcvhwm = 1
        stalled.connect(beatd.events)
        for grid in ("64n", "64t", "32n"):
            stalled.subscribe(f"grid/{grid}/")
        sizes = [time.sleep(10) or megabytes(beatd.process) for _ in range(3)]
        lost = beats_at_a_subscriber(beatd)[2]
    memory = ", ".join(f"{size:.1f}" for size in sizes)
    figure = f"{memory} MB after 10, 20 and 30 s; another lost {lost}"
    measure = "A stalled subscriber to 7,200 events a second"
    row(measure, figure, "", "bounded", lost == 0 and sizes[2] < sizes[1] + 0.5)
