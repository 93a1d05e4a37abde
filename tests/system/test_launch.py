"""A game follows the daemon that it launched for as long as that lives, and never another."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
import unittest

import bindings
import zmq
from harness import BIN, Case, Daemon, Reply, Request, daemon, eventually, process, read_until

# It answers each line of input with the value of that expression.
GAME = """
import beatd, sys
music = beatd.Client.launch("", "--bpm", 100, "--device", "null", program=sys.argv[1])
def bpm(): return (position := music.position()) and position.bpm
def obeys(command): return not music.send(command).exception()
for line in sys.stdin:
    print("value", eval(line), flush=True)
"""
STALL = 4  # Seconds. The client has by then given the daemon up for silent, and asked it again.


class Relay:
    """Stands for a daemon's control port. It passes requests on to `target`, and can misbehave."""

    def __init__(self, target):
        self.target = target
        self.next_answer = None
        self.injected = 0
        self.requests = []
        self.endpoint = "tcp://127.0.0.1:*"
        self.context = zmq.Context()
        self.closing = False
        self.listen()
        self.thread = threading.Thread(target=self.serve)
        self.thread.start()

    def close(self):
        self.closing = True
        self.thread.join()
        self.context.destroy(linger=0)

    def listen(self):
        self.socket = self.context.socket(zmq.ROUTER)
        self.socket.bind(self.endpoint)
        self.endpoint = self.socket.last_endpoint.decode()

    def serve(self):
        while not self.closing:
            if self.socket.poll(10):
                *envelope, body = self.socket.recv_multipart()
                self.answer(envelope, Request.FromString(body))

    def answer(self, envelope, request):
        self.requests.append((self.target, request))
        if self.next_answer:
            answer, self.next_answer = self.next_answer, None
            answer(envelope, request)
            self.injected += 1
        else:
            self.pass_on(envelope, request)

    def pass_on(self, envelope, request):
        reply = self.target.ask_raw(request.SerializeToString())
        self.socket.send_multipart([*envelope, reply.SerializeToString()])

    def refuse(self, envelope, request):
        reply = Reply(tag=request.tag, error="not now")
        self.socket.send_multipart([*envelope, reply.SerializeToString()])

    def garble(self, envelope, _):
        self.socket.send_multipart([*envelope, b"\xff"])

    def hang_up(self, *_):
        self.context.destroy(linger=0)  # Unlike closing the socket, this waits for the port.
        self.context = zmq.Context()
        self.listen()

    def inject(self, answer):
        """Returns when the next request has been answered in that way."""
        before = self.injected
        self.next_answer = answer
        eventually(lambda: self.injected > before)


class Launched(Case):
    def start_game(self, script):
        """The script stands for the daemon. It finds the arguments in "$@"."""
        program = self.write("beatd", f"#!/bin/sh\necho started $$ $2\n{script}\n")
        program.chmod(0o755)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-c", GAME, program]
        self.game = self.enterContext(process(command, env=bindings.environment(), **pipes))
        found, _ = read_until(self.game.stdout, r"started (\d+) (\S+)")
        self.daemon_id, self.lifeline = int(found[1]), found[2]

    def start_with_real_daemon(self):
        self.start_game(f'exec "{BIN}/beatd" "$@"')
        self.control = read_until(self.game.stderr, r"control on (\S+)")[0][1]
        eventually(lambda: self.value_of("bpm()") == "100.0")

    def start_with_relay(self):
        """Here the test holds the daemon's end of the lifeline, in `parent_link`."""
        own = self.enterContext(daemon("play", "--bpm", 100))
        self.other = self.enterContext(daemon("play", "--bpm", 200))
        self.relay = self.enterContext(contextlib.closing(Relay(own)))
        self.start_game("while kill -0 $PPID; do sleep 0.1; done")
        self.parent_link = own.socket(zmq.PUSH, self.lifeline)
        self.parent_link.send_multipart([b"ready", self.relay.endpoint.encode()])
        eventually(lambda: self.value_of("obeys('gain 1')") == "True")

    def value_of(self, expression):
        print(expression, file=self.game.stdin, flush=True)
        return read_until(self.game.stdout, "value (.*)")[0][1]

    def expect_to_follow(self, bpm):
        """Only a client that is in touch can load this tempo and then see it."""
        eventually(lambda: self.value_of(f"obeys('load --bpm {bpm}')") == "True")
        eventually(lambda: self.value_of("bpm()") == f"{bpm}.0")

    def expect_to_keep_away(self):
        eventually(lambda: self.value_of("bpm()") == "None")
        for _ in range(2):
            self.assertEqual(self.value_of("obeys('load --bpm 50'), bpm()"), "(False, None)")
        self.value_of("music.send('load --bpm 50'), music.close()")

    def test_it_follows_again_after_a_fault_of_the_connection(self):
        self.start_with_relay()
        for bpm, fault in enumerate((self.relay.refuse, self.relay.garble, self.relay.hang_up), 61):
            with self.subTest(fault.__name__):
                self.relay.inject(fault)
                self.relay.inject(self.relay.pass_on)  # It comes back with no command to wake it.
                self.expect_to_follow(bpm)

    def test_it_follows_again_after_either_has_stalled(self):
        self.start_with_real_daemon()
        for bpm, stalled in enumerate((self.daemon_id, self.game.pid), 61):
            os.kill(stalled, signal.SIGSTOP)
            try:
                time.sleep(STALL)
            finally:
                os.kill(stalled, signal.SIGCONT)
            self.expect_to_follow(bpm)
        self.game.kill()
        self.game.stderr.read()  # This ends when the daemon, which shares it, has ended too.

    def test_it_keeps_away_from_a_daemon_that_gets_the_port_of_its_dead_one(self):
        self.start_with_real_daemon()
        os.kill(self.daemon_id, signal.SIGKILL)
        eventually(lambda: not os.path.exists(f"/proc/{self.daemon_id}"))
        command = [BIN / "beatd", "play", "--bpm", 200, "--device", "null"]
        command += ["--control", self.control, "--events", "tcp://127.0.0.1:*"]
        with process(command, stderr=subprocess.PIPE) as child:
            other = Daemon(child)
            self.addCleanup(other.context.destroy, linger=0)
            self.expect_to_keep_away()
            self.assertEqual(other.ask(position={}).position.position.bpm, 200)

    def test_it_keeps_away_from_another_daemon_while_its_own_is_still_ending(self):
        self.start_with_relay()

        def change_hands(*_):
            self.relay.target = self.other
            self.relay.hang_up()

        self.relay.inject(change_hands)
        self.expect_to_keep_away()
        asked = [request for target, request in self.relay.requests if target is self.other]
        self.assertFalse([request for request in asked if request.HasField("command")])

    def test_it_follows_its_daemon_into_a_new_run(self):
        self.start_with_relay()
        self.relay.target = self.other
        self.relay.inject(self.relay.hang_up)
        self.parent_link.close(linger=0)
        self.parent_link = self.other.socket(zmq.PUSH, self.lifeline)
        self.parent_link.send_multipart([b"ready", self.relay.endpoint.encode()])
        self.expect_to_follow(61)


if __name__ == "__main__":
    unittest.main()
