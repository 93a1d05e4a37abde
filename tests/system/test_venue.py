"""A daemon that other machines can reach. They are network namespaces with no route out."""

import json
import os
import re
import resource
import subprocess
import unittest

import zmq
from harness import BIN, Case, Reply, Request, bounded, daemon, json_lines, process, read_until
from harness import bridge, receive_until, run, write_clicks
from network import CLIENT_ADDRESS, DAEMON_ADDRESS, can_make_hosts, two_hosts

# A client of any make can put what it likes into its greeting.
BOASTER = """
import socket, sys
def property(name, value):
    return bytes([len(name)]) + name + len(value).to_bytes(4, "big") + value
ready = b"\\5READY" + property(b"Socket-Type", b"DEALER") + property(b"User-Id", b"local")
ready += property(b"Peer-Address", b"127.0.0.1")
request = bytes.fromhex(sys.argv[3])
with socket.create_connection((sys.argv[1], int(sys.argv[2])), 30) as link:
    link.sendall(b"\\xff" + bytes(8) + b"\\x7f\\3\\0" + b"NULL".ljust(52, b"\\0"))
    link.sendall(bytes([4, len(ready)]) + ready)
    heard = b""
    while b"ROUTER" not in heard:
        heard += link.recv(999) or sys.exit(1)
    link.sendall(bytes([0, len(request)]) + request)
    print(link.recv(999))
"""


@unittest.skipUnless(can_make_hosts(), "needs root and network namespaces")
class Venue(Case):
    def setUp(self):
        super().setUp()
        self.net = self.enterContext(two_hosts())
        self.keys = {name: self.keygen(name) for name in ("daemon", "desk", "stranger")}

    def keygen(self, name):
        return run("beatctl", "keygen", self.folder / name, check=True).stdout.strip()

    def serve(self, *arguments, host="0.0.0.0"):
        keys = ["--key", self.folder / "daemon", "--allow", self.keys["desk"]]
        where = {"host": host, "prefix": self.net.inside("daemon")}
        beatd = self.enterContext(daemon("play", "--bpm", 600, *keys, *arguments, **where))
        beatd.open = beatd.control.replace(host, DAEMON_ADDRESS)
        keyed = read_until(beatd.process.stderr, r"curve://\S+")[0].group()
        beatd.keyed = keyed.replace("HOST", DAEMON_ADDRESS)
        return beatd

    def ctl(self, endpoint, *words, key="desk", role="client"):
        command = [*self.net.inside(role), BIN / "beatctl", "--endpoint", endpoint, *words]
        env = dict(os.environ, BEATD_KEY=self.folder / key)
        return subprocess.run(
            list(map(str, bounded(*command))), capture_output=True, text=True, env=env
        )

    def test_the_monitor_runs_beside_keys_on_default_ports(self):
        with bridge(self.serve(), "--web", prefix=self.net.inside("daemon")) as monitor:
            self.assertEqual(monitor.url, "http://127.0.0.1:17442/")

    def test_anyone_listens_and_asks_but_only_this_machine_and_allowed_keys_command(self):
        beatd = self.serve()
        for endpoint in (beatd.open, beatd.keyed):
            self.assertIn(
                "BEAT", self.ctl(endpoint, "watch", "beat/", "--json", "--count", 1).stdout
            )
        self.assert_fails_with(self.ctl(beatd.open, "stop"), "need a key")
        self.assert_fails_with(self.ctl(beatd.keyed, "stop", key="stranger"), "allows yours")
        read_until(beatd.process.stderr, f"{CLIENT_ADDRESS}.*{self.keys['stranger']}")
        stop = Request(command={"stop": {}}).SerializeToString().hex()
        boaster = ["python3", "-c", BOASTER, DAEMON_ADDRESS, beatd.open.split(":")[2], stop]
        answer = subprocess.check_output([*self.net.inside("client"), *boaster], text=True)
        self.assertIn("need a key", answer)
        self.assertIn("playing", self.ctl(beatd.open, "position").stdout)

        self.assertEqual(self.ctl(beatd.keyed, "speed", 2).stderr, "")
        self.assertEqual(self.ctl(beatd.open, "pause", role="daemon").stderr, "")
        position = json.loads(self.ctl(beatd.keyed, "position", "--json").stdout)
        self.assertEqual((position["speed"], position["state"]), (2, "PAUSED"))
        self.assert_fails_with(self.ctl(beatd.keyed, "load", __file__), "--media")

    def test_listening_can_be_for_keys_alone_and_loads_stay_in_the_media_folder(self):
        (self.folder / "media").mkdir()
        write_clicks(self.folder / "media/in.wav", 8000, 4000, 8)
        outside = write_clicks(self.folder / "out.wav", 8000, 4000, 8)
        beatd = self.serve("--media", self.folder / "media", host="127.0.0.1")
        self.assert_fails_with(self.ctl(beatd.open, "status"), "no daemon answers")
        events = beatd.keyed.replace("17443", "17444")
        relay = [BIN / "beatctl", "relay", "--from", events, "--events", "tcp://127.0.0.1:*"]
        env = dict(os.environ, BEATD_KEY=self.folder / "stranger")
        with process([*self.net.inside("client"), *relay], env=env, stderr=subprocess.DEVNULL):
            read_until(beatd.process.stderr, self.keys["stranger"])
        self.assertEqual(self.ctl(beatd.keyed, "load", "in.wav", "--bpm", 120).stderr, "")
        for endpoint, role in ((beatd.keyed, "client"), (beatd.control, "daemon")):
            self.assert_fails_with(self.ctl(endpoint, "load", outside, role=role), "media folders")

    def test_a_relay_passes_on_leads_and_no_commands(self):
        beatd = self.serve()
        # Its own side is a socket file, which this process can reach from outside both hosts.
        outlet = f"ipc://{self.folder}/relay"
        relay = [BIN / "beatctl", "--endpoint", beatd.open, "relay", "--events", outlet]
        with process([*self.net.inside("client"), *relay], stderr=subprocess.PIPE) as child:
            read_until(child.stderr, "relaying")
            with beatd.socket(zmq.XSUB, outlet) as events:
                events.send(Request(command={"stop": {}}).SerializeToString())
                events.send(b"\1lead/2beats/bar/")
                bars = receive_until(events, lambda event: event.sequence == 3)
            self.assert_fails_with(self.ctl(outlet, "stop"), outlet)
            child.terminate()
            self.assertEqual(child.wait(30), 0)
        self.assertEqual([bar.topic for bar in bars], ["lead/2beats/bar/main/"] * 3)
        self.assertIn("playing", self.ctl(beatd.open, "position").stdout)


class Limits(Case):
    def test_a_key_is_private_and_never_replaced(self):
        env = dict(os.environ, XDG_CONFIG_HOME=self.folder, BEATD_KEY="")
        first, again = (run("beatctl", "keygen", env=env).stdout for _ in range(2))
        self.assertTrue(re.fullmatch(r"[0-9a-f]{64}\n", first) and first == again)
        self.assertEqual((self.folder / "beatd/key").stat().st_mode & 0o777, 0o600)
        self.assert_fails_with(run("beatctl", "keygen", self.write("a", "b")), "no key to read")
        self.assert_fails_with(run("beatd", "serve", "--allow", "me"), "64 hexadecimal digits")

    def test_what_is_past_a_limit_is_refused_in_words(self):
        with daemon("play", "--bpm", 120) as beatd:
            self.assertIn("at most 1 MB", beatd.ask(catalogue="x" * 1_100_000).error)
            with beatd.socket(zmq.DEALER, beatd.control) as flood:
                flood.hwm = 0
                errors = set()
                while not any("too many requests" in error for error in errors):
                    for _ in range(900):
                        flood.send(Request(command={}).SerializeToString())
                    errors = {Reply.FromString(flood.recv()).error for _ in range(900)}
                self.assertEqual(beatd.ctl("pause").returncode, 0)
            with beatd.subscribe("status/") as status:
                status.subscribe("lead/11s/beat/")
                refusal = receive_until(status, lambda event: event.name == "refused")[-1]
            self.assertEqual(refusal.payload["topic"], "lead/11s/beat/")
            self.assertIn("within 10 s", refusal.payload["cause"])

    def test_status_says_what_the_system_permits(self):
        drop = ["setpriv", "--bounding-set=-sys_nice,-ipc_lock"] if os.geteuid() == 0 else []
        with daemon("serve", prefix=["prlimit", "--rtprio=0", "--memlock=0", *drop]) as beatd:
            self.assertIn("real-time audio: no", beatd.ctl("status").stdout)
            self.assertFalse(json_lines(beatd.ctl("status", "--json").stdout)[0]["memory_locked"])
        with daemon("serve", prefix=["prlimit", "--memlock=65536", *drop]) as beatd:
            # JACK refuses a client that may lock nothing, and a restart inherits the limit.
            self.assertEqual(resource.prlimit(beatd.process.pid, resource.RLIMIT_MEMLOCK)[0], 65536)
        may = subprocess.run(["chrt", "-f", "3", "true"], capture_output=True).returncode == 0
        with daemon("serve") as beatd:
            self.assertEqual(beatd.ask(status={}).status.realtime_audio, may)


if __name__ == "__main__":
    unittest.main()
