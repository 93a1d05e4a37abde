"""In each binding, one poll runs every callback that is due, even if some of them throw."""

import subprocess
import sys
import unittest

import bindings
from harness import PATIENCE, ROOT, Case, daemon

# Each lets two beats fall due, polls once, and prints what it caught and what else was run.
PYTHON = """
import beatd, time
def fail(text): raise ValueError(text)
def beat(): return (position := music.position()) and position.elapsed_beats or 0
music, heard = beatd.Client(), []
while not beat():
    time.sleep(0.01)
music.on_connection = lambda _: fail("first")
music.on("beat/", lambda _: fail("second"))
music.on("beat/", heard.append)
start = beat()
while beat() < start + 3:
    time.sleep(0.01)
try:
    music.poll()
except ValueError as error:
    print(error, len(heard) >= 2)
"""
CSHARP = """
using System;
using System.Threading;
static class Game {
  static void Main() {
    var music = new Beatd.Client();
    Func<double> beat = () => music.GetPosition()?.ElapsedBeats ?? 0;
    while (beat() == 0) Thread.Sleep(10);
    int heard = 0, changes = 0;
    music.ConnectionChanged += _ => { throw new Exception("first"); };
    music.ConnectionChanged += _ => changes++;
    music.On("beat/", _ => { throw new Exception("second"); });
    music.On("beat/", _ => heard++);
    for (double start = beat(); beat() < start + 3;) Thread.Sleep(10);
    try {
      music.Poll();
    } catch (Exception error) {
      Console.WriteLine(error.Message + " " + (heard >= 2 && changes > 0));
    }

    music = new Beatd.Client { Warn = _ => { throw new Exception("third"); } };
    Beatd.Ticket refused = music.Send("speed fast");
    try {
      music.Poll();
    } catch (Exception error) {
      Console.WriteLine(error.Message + " " + refused.Answered);
    }
  }
}
"""


class Throwing(Case):
    def output_of(self, *command):
        with daemon("play", "--bpm", 600) as beatd:
            env = bindings.environment(BEATD_ENDPOINT=beatd.control)
            game = subprocess.run(
                command, env=env, capture_output=True, text=True, timeout=PATIENCE
            )
        self.assertIn("second", game.stderr)
        return game.stdout

    def test_python(self):
        self.assertEqual(self.output_of(sys.executable, "-c", PYTHON), "first True\n")

    def test_csharp(self):
        sources = [self.write("Game.cs", CSHARP), *(ROOT / "clients/csharp/Runtime").glob("*.cs")]
        program = self.folder / "game.exe"
        subprocess.run(["mcs", "-warnaserror", f"-out:{program}", *sources], check=True)
        self.assertEqual(self.output_of("mono", program), "first True\nthird True\n")


if __name__ == "__main__":
    unittest.main()
