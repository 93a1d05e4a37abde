"""The bridge's outputs, received by other people's programs."""

import json
import os
import socket
import subprocess
import sys
import time
import unittest

from harness import (
    BIN,
    PATIENCE,
    Case,
    bounded,
    bridge,
    daemon,
    free_port,
    process,
    read_until,
    run,
)
from network import CLIENT_ADDRESS, can_make_hosts, two_hosts
from sound_servers import jack_server

OUTPUT = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
OS2L_DESK = """
import select, socket
sockets = [socket.create_server(("", 9996))]
while True:
    for each in select.select(sockets, [], [])[0]:
        if each is sockets[0]:
            sockets[1:] = [each.accept()[0]]
            print("connected")
        else:
            print(each.recv(9999).decode())
"""
QLC_WORKSPACE = """<?xml version="1.0"?><!DOCTYPE Workspace>
<Workspace xmlns="http://www.qlcplus.org/Workspace"><Engine><InputOutputMap>
<Universe Name="Beats" ID="0"><Input Plugin="OS2L" Line="0" Profile="None"/></Universe>
</InputOutputMap></Engine></Workspace>"""


class Bridge(Case):
    def music(self, **options):
        cues = self.write("cues.csv", "name,time,note\nattack/axe,0.5,60\n")
        loop = ["--loop-to", "bar 2"]
        return daemon("play", "--bpm", 240, "--map", cues, *loop, **options)

    def test_oscdump_hears_it_while_another_receiver_is_down(self):
        port = free_port(socket.SOCK_DGRAM)
        with process(bounded("oscdump", "-L", port), **OUTPUT) as dump, self.music() as beatd:
            with bridge(beatd, "--osc", f"127.0.0.1:{port}", "--os2l", free_port()):
                read_until(dump.stdout, "/beatd/bar ii 1 4")
                read_until(dump.stdout, "/beatd/beat iif 2 1 240.0")
                read_until(dump.stdout, "/beatd/cue/attack/axe f 1.0")

    def test_an_os2l_receiver_that_returns_gets_the_present(self):
        port = free_port()
        with daemon("play", "--bpm", 600) as beatd, bridge(beatd, "--os2l", port):
            for _ in range(2):
                time.sleep(1.5)
                present = beatd.ask(position={}).position.position.beat_index
                with socket.create_server(("127.0.0.1", port)) as server:
                    server.settimeout(PATIENCE)
                    with server.accept()[0] as connection:
                        first, _ = json.JSONDecoder().raw_decode(connection.recv(999).decode())
                self.assertGreaterEqual(first["pos"], present - 2)

    @unittest.skipUnless(can_make_hosts(), "it needs network namespaces")
    def test_os2l_keeps_no_backlog_while_a_cable_is_out(self):
        with two_hosts() as net, daemon("play", "--bpm", 600, prefix=net.inside("daemon")) as beatd:
            desk = bounded(*net.inside("client"), sys.executable, "-uc", OS2L_DESK)
            with process(desk, **OUTPUT) as heard:
                with bridge(beatd, "--os2l", CLIENT_ADDRESS, prefix=net.inside("daemon")):
                    read_until(heard.stdout, "pos")
                    net.plug(False)
                    time.sleep(4)
                    net.plug(True)
                    _, before = read_until(heard.stdout, "connected")
                    found, _ = read_until(heard.stdout, r'"pos":(\d+)')
        self.assertLess("".join(before).count("pos"), 20)
        self.assertGreater(int(found[1]), 35)

    def test_a_span_is_pressed_on_joining_and_released_on_leaving(self):
        port, cues = free_port(socket.SOCK_DGRAM), self.write("a.csv", "smoke,0s,900s\n")
        with process(bounded("oscdump", "-L", port), **OUTPUT) as dump, daemon("serve") as beatd:
            beatd.ctl("load", "--bpm", 120, "--map", cues)
            with bridge(beatd, "--osc", port, "--preset", "qlcplus"):
                read_until(dump.stdout, "/beatd/cue/smoke f 1")
            read_until(dump.stdout, "/beatd/cue/smoke f 0")

    def test_jack_midi_dump_gets_clock_timecode_and_notes(self):
        with jack_server() as (_, env), self.music() as beatd:
            with process(bounded("stdbuf", "-oL", "jack_midi_dump"), env=env, **OUTPUT) as dump:
                with bridge(beatd, "--midi", "jack:midi-monitor", "--mtc", 25, env=env):
                    for message in ("fa", "f8", "f1 ..", "90 3c 7f", "80 3c 00", "f2 00 00"):
                        read_until(dump.stdout, f": {message}")
                    beatd.ctl("pause")
                    read_until(dump.stdout, ": fc")

    @unittest.skipUnless(can_make_hosts(), "it needs network namespaces")
    def test_qlcplus_gets_a_beat_and_a_button_that_coincide(self):
        env = dict(
            os.environ, QT_QPA_PLATFORM="offscreen", HOME=self.folder, XDG_RUNTIME_DIR=self.folder
        )
        qlc = ["qlcplus", "--nowm", "-d", 0, "-o", self.write("desk.qxw", QLC_WORKSPACE)]
        with two_hosts() as net, self.music(prefix=net.inside("daemon")) as beatd:
            with process(bounded(*net.inside("client"), *qlc), env=env, **OUTPUT) as desk:
                with bridge(beatd, "--os2l", CLIENT_ADDRESS, prefix=net.inside("daemon")):
                    read_until(desk.stdout, r"Got beat message.*pos\\\":2")
                    read_until(
                        desk.stdout, 'Got button event with name "attack/axe" and state "on"'
                    )

    @unittest.skipUnless(can_make_hosts() and (BIN / "beatlink").exists(), "it needs namespaces")
    def test_a_link_peer_takes_the_tempo_and_the_downbeat(self):
        control = f"ipc://{self.folder}/control"
        with two_hosts() as net, daemon("play", "--bpm", 150, endpoint=control) as beatd:
            leader = [*net.inside("daemon"), BIN / "beatlink", "--endpoint", beatd.control]
            follower = [*net.inside("client"), BIN / "link_peer", PATIENCE]
            with process(leader, **OUTPUT), process(follower, **OUTPUT) as peer:
                # The session may change hands once, so it is given time to agree.
                for line in peer.stdout:
                    at_ns, phase, tempo = line.split()
                    there = beatd.ask(position={"at_ns": int(at_ns)}).position.position
                    error = (there.beat_in_bar - 1 + there.beat_phase - int(phase) + 2) % 4 - 2
                    if tempo == "150.00" and abs(error) < 0.0025:
                        return
        self.fail("the peer never agreed")

    def test_bad_settings_are_one_clear_line(self):
        for arguments, words in (
            ([], "no output"),
            (["--osc", "desk"], "not a host and a port"),
            (["--web", "--token", "short"], "12 characters"),
            ([self.write("rig.toml", "\n[[ocs]]")], "rig.toml:2: there is no key named 'ocs'"),
        ):
            self.assert_fails_with(
                run("beatbridge", "--endpoint", f"ipc://{self.folder}/none", *arguments), words
            )


if __name__ == "__main__":
    unittest.main()
