"""Every client lives through one scenario against a real daemon; and private daemons."""

import contextlib
import os
import subprocess
import sys
import time
import unittest

import bindings
from harness import BIN, BUILD, PATIENCE, Case, bounded, daemon, free_port, process, read_until, run

OUTPUT = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}


class Scenario(Case):
    def live_through(self, language):
        endpoint, port = f"ipc://{self.folder}/control", free_port()
        env = bindings.environment(BEATD_ENDPOINT=endpoint, BEATD_URL=f"ws://127.0.0.1:{port}/ws")
        cues = self.write("cues.csv", "name,time,mark\nsword,30,é\n")
        with contextlib.ExitStack() as stack:
            client = stack.enter_context(
                process(bounded(*language(self.folder)), env=env, **OUTPUT)
            )

            def expect(*steps):
                for step in steps:
                    found, lines = read_until(client.stdout, rf"^{step} (\w+)")
                    self.assertEqual(found[1], "ok", lines)
                return "".join(lines)

            complaint = expect("absent")
            if language is not bindings.c:  # Which checks the words itself.
                self.assertRegex(complaint, "no (daemon|bridge) answers")
            if language is bindings.godot:
                stack.enter_context(process([BIN / "beatbridge", "--web", port], env=env, **OUTPUT))
            with daemon("play", "--bpm", 240, "--map", cues, endpoint=endpoint) as beatd:
                expect("beats", "judgement", "lead", "cancel", "queries")
                beatd.process.kill()
            time.sleep(0.5)
            with daemon("play", "--bpm", 200, endpoint=endpoint):
                expect("restart", "cycles")
                self.assertEqual(client.wait(PATIENCE), 0)

    def test_c(self):
        self.live_through(bindings.c)

    def test_csharp(self):
        self.live_through(bindings.csharp)

    def test_python(self):
        self.live_through(bindings.python)

    def test_godot(self):
        self.live_through(bindings.godot)

    def test_the_c_library_exports_only_its_own_symbols(self):
        listing = subprocess.check_output(
            ["nm", "-D", "--defined-only", "-j", BUILD / "lib/libbeatd.so"], text=True
        )
        self.assertEqual({name.split("_")[0] for name in listing.split()}, {"beatd"})


class PrivateDaemons(Case):
    def game(self, code):
        start = "import beatd, time\n"
        start += "def launch(bpm): return beatd.Client.launch('', '--bpm', bpm, '--device=null')\n"
        return process([sys.executable, "-uc", start + code], env=bindings.environment(), **OUTPUT)

    def test_two_games_each_hear_their_own_first_beat(self):
        code = """
for music in launch(100), launch(200):
    music.send("seek 0s --after 100ms")
    beats = []
    music.on("beat/", beats.append)
    while not any(beat.index == 0 for beat in beats):
        music.run(0.05)
    print("heard", {beat.position.bpm for beat in beats})
    music.send("stop")
"""
        with self.game(code) as game:
            heard = [read_until(game.stdout, "heard (.*)")[0][1] for _ in range(2)]
        self.assertEqual(heard, ["{100.0}", "{200.0}"])

    def test_the_daemon_ends_with_its_client_or_its_killed_game(self):
        for ending in ("music.close()", "import os; os.kill(os.getpid(), 9)"):
            with self.game(f"music = launch(120)\n{ending}\ntime.sleep(60)") as game:
                endpoint = read_until(game.stdout, r"control on (\S+)")[0][1]
                limit = time.monotonic() + PATIENCE
                while run("beatctl", "--endpoint", endpoint, "status").returncode == 0:
                    self.assertLess(time.monotonic(), limit)

    def test_a_failure_to_start_names_its_cause(self):
        for call, words in (
            ("launch('fast')", "'fast' is not a tempo"),
            ("beatd.Client.launch('gone.toml', '--device', 'null')", "gone.toml: no such file"),
            ("beatd.Client.launch('', program='/no/beatd')", "cannot run '/no/beatd'"),
        ):
            with self.game(call) as game:
                read_until(game.stdout, f"native.Error: .*{words}")

    def test_the_duel_plays_itself(self):
        command = bounded(BIN / "beatd_duel", "--autoplay", "--blows", 2, "--device", "null")
        with process(command, env=dict(os.environ, SDL_VIDEODRIVER="dummy"), **OUTPUT) as game:
            output = game.stdout.read()
            self.assertEqual((game.wait(), output.count("blow ")), (0, 2), output)


if __name__ == "__main__":
    unittest.main()
