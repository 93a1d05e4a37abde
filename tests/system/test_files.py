"""No user's file is overwritten by a render, or read on behalf of another user."""

import os
import subprocess
import sys
import unittest

from harness import Case, Reply, Request, bridge, daemon, eventually, run, write_clicks

NOBODY = 65534
ASK = """
import sys, zmq
socket = zmq.Context().socket(zmq.REQ)
socket.rcvtimeo, socket.linger = 30000, 0
socket.connect(sys.argv[1])
socket.send(sys.stdin.buffer.read())
sys.stdout.buffer.write(socket.recv())
"""
ASK_THE_BRIDGE = """
import asyncio, json, sys, websockets
async def main():
    async with websockets.connect(sys.argv[1]) as socket:
        await socket.send(json.dumps({"type": "command", "id": 1, "command": sys.argv[2]}))
        while json.loads(reply := await socket.recv()).get("id") != 1:
            pass
        print(reply)
asyncio.run(main())
"""


class Renders(Case):
    def test_no_input_is_overwritten_however_it_is_named(self):
        for name in ("a.wav", "b.wav", "c.wav"):
            write_clicks(self.folder / name, 8000, 4000, 4)
        self.write("cues.csv", "hit,0.5\n")
        show = self.write("a.toml", "[segments.a]\naudio = 'a.wav'\nbpm = 120\nmap = 'cues.csv'")
        self.write("c.toml", "[segments.c]\naudio = 'c.wav'\nbpm = 120")
        lines = f"0.1 batch 'load {self.folder}/b.wav --bpm 120'\n0.5 load {self.folder}/c.toml"
        script = self.write("script.txt", lines)
        (self.folder / "link.wav").symlink_to("c.wav")
        before = {file: file.read_bytes() for file in self.folder.iterdir()}
        for out in before:
            result = run("beatd", "render", show, "--script", script, "--seconds", 1, "--out", out)
            self.assertEqual(result.returncode, 1, out)
            self.assertIn("would overwrite", result.stderr)
        self.assertEqual({file: file.read_bytes() for file in self.folder.iterdir()}, before)

    def test_an_earlier_render_is_replaced_only_by_a_whole_one(self):
        out = self.folder / "out.wav"
        for seconds in (2, 1):
            run("beatd", "render", "--bpm", 120, "--seconds", seconds, "--out", out, check=True)
        self.assertAlmostEqual(out.stat().st_size, 48000 * 8, delta=200)
        result = run("beatd", "render", self.folder / "missing.wav", "--seconds", 3, "--out", out)
        self.assert_fails_with(result, "missing.wav")
        self.assertEqual(
            [(out, 1)], [(f, f.stat().st_size // 384_000) for f in self.folder.iterdir()]
        )


@unittest.skipUnless(os.geteuid() == 0, "only root can act as another user")
class OtherUsers(Case):
    def setUp(self):
        super().setUp()
        self.folder.chmod(0o755)
        self.public = self.write("public.csv", "open,1\n")
        self.private = self.write("private.csv", "secret,1\n")
        (self.folder / "home").mkdir(0o700)
        self.in_home = self.write("home/table.csv", "secret,1\n")
        write_clicks(self.folder / "home/secret.wav", 8000, 8000, 1)
        self.public.chmod(0o644)
        self.private.chmod(0o600)

    def as_nobody(self, program, *arguments, **options):
        command = [sys.executable, "-c", program, *arguments]
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "cwd": "/"}
        return subprocess.check_output(command, timeout=60, **user, **options)

    def load_as_nobody(self, beatd, **load):
        request = Request(command={"load": load}).SerializeToString()
        return Reply.FromString(self.as_nobody(ASK, beatd.control, input=request)).error

    def test_they_load_only_what_they_could_read_themselves(self):
        (self.folder / "link.csv").symlink_to(self.private)
        show = self.write("show.toml", "[segments.a]\nbpm = 120\nmap = 'private.csv'")
        for endpoint in (None, f"ipc://@beatd-test-{os.getpid()}"):
            with daemon("serve", endpoint=endpoint) as beatd:
                for name in (self.private, self.in_home, "link.csv", "home/missing.csv"):
                    error = self.load_as_nobody(beatd, bpm=120, maps=[str(self.folder / name)])
                    self.assertIn("you may not read it", error)
                self.assertIn("you may not read it", self.load_as_nobody(beatd, path=str(show)))
                self.assertNotIn("secret", self.load_as_nobody(beatd, path=str(self.folder)))
                self.assertNotIn("secret", beatd.ctl("list").stdout)
                self.assertEqual(self.load_as_nobody(beatd, bpm=120, maps=[str(self.public)]), "")
                beatd.ctl("load", "--bpm", 120, "--map", self.in_home, check=True)

    def test_their_show_gains_nothing_by_a_reload_or_a_restart(self):
        text = "[segments.a]\nbpm = 120\nmap = '{}.csv'"
        show = self.write("show.toml", text.format("public"))
        serve = "serve", "--resume-file", self.folder / "place.json"
        with daemon(*serve) as beatd:
            self.assertEqual(self.load_as_nobody(beatd, path=str(show)), "")
            show.write_text(text.format("private"))
            self.assert_fails_with(beatd.ctl("reload"), "you may not read it")
        with daemon(*serve) as beatd:
            eventually(lambda: beatd.status().silences)
            self.assertNotIn("secret", beatd.ctl("list").stdout)

    def test_a_media_folder_is_shared_with_them(self):
        with daemon("serve", "--media", self.in_home.parent) as beatd:
            self.assertEqual(self.load_as_nobody(beatd, bpm=120, maps=[str(self.in_home)]), "")

    def test_the_web_bridge_loads_nothing_for_them(self):
        with daemon("play", "--bpm", 120) as beatd, bridge(beatd, "--web", 0) as web:
            url = web.url.replace("http", "ws") + "ws"
            load = f"load --bpm 120 --map {self.private}"
            self.assertIn(b"own user", self.as_nobody(ASK_THE_BRIDGE, url, load))
            self.as_nobody(ASK_THE_BRIDGE, url, "pause")
            eventually(lambda: beatd.position().state == beatd.position().PAUSED)


if __name__ == "__main__":
    unittest.main()
