"""Each way of installing gives a daemon that plays a song, and a short program that hears it.

Building from a git URL and making the .deb are slow, so they run only with $BEATD_ALL_PACKAGES.
"""

import os
import subprocess
import sys
import shutil
import unittest

from harness import BIN, BUILD, REAL_SONG, ROOT, Case

CPP = """#include <beatd/client.hpp>
#include <iostream>
int main(int, char** argv) {
  auto music = beatd::Client::launch(argv[1], {{"--bpm", "240", "--device", "null"}});
  int count = 0;
  auto beats = music.on("beat/main/", [&](const beatd::Event&) { ++count; });
  for (; count < 2; music.poll()) music.wait_until(music.now() + std::chrono::seconds{1});
  std::cout << "heard " << music.position()->segment;
}"""
C = """#include <beatd.h>
#include <stdio.h>
int main(int argc, char** argv) {
  const char* options[] = {"--bpm", "240", "--device", "null"};
  beatd_client* music = beatd_launch(argv[1], options, 4, NULL);
  beatd_message heard = {.type = -1};
  if (beatd_subscribe(music, "beat/main/", 0, 0, 0) < 0) return puts(beatd_last_error());
  while (heard.type != BEATD_EVENT) beatd_wait(music, 1), beatd_poll(music, &heard);
  printf("heard %s", heard.event.position.segment);
}"""
PYTHON = """import beatd, sys
music = beatd.Client.launch(sys.argv[1], "--bpm", 240, "--device", "null")
music.on("beat/main/", lambda beat: (print("heard", beat.position.segment, end=""), music.close()))
music.run()"""
slow = unittest.skipUnless("BEATD_ALL_PACKAGES" in os.environ, "it is slow")


class Packages(Case):
    def shell(self, *command, **env):
        result = subprocess.run(
            list(map(str, command)),
            cwd=self.folder,
            env=dict(os.environ, **env),
            capture_output=True,
            text=True,
            timeout=600,
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def assert_hears(self, *program, **env):
        self.assertEqual(self.shell(*program, REAL_SONG, **env), "heard song")

    def build_with_cmake(self, lines, *options):
        self.write("game.cpp", CPP)
        self.write(
            "CMakeLists.txt",
            f"cmake_minimum_required(VERSION 4.4)\nproject(game CXX)\nset(CMAKE_CXX_STANDARD 20)\n"
            f"{lines}\n"
            "add_executable(game game.cpp)\ntarget_link_libraries(game PRIVATE beatd::client)",
        )
        self.shell("cmake", "-B", "out", "-G", "Ninja", *options)
        self.shell("cmake", "--build", "out")
        return self.folder / "out" / "game"

    def check_prefix(self, prefix):
        self.assertIn("beatd 0.", self.shell(prefix / "bin/beatd", "--version"))
        self.assert_hears(
            self.build_with_cmake(
                "find_package(beatd 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={prefix}"
            )
        )
        flags = self.shell(
            "pkg-config", "--cflags", "--libs", "beatd", PKG_CONFIG_PATH=prefix / "lib/pkgconfig"
        )
        self.shell("cc", self.write("game.c", C), *flags.split())
        self.assert_hears("./a.out", LD_LIBRARY_PATH=prefix / "lib")

    def test_cmake_install(self):
        self.shell("cmake", "--install", BUILD, "--prefix", "first")
        self.check_prefix((self.folder / "first").rename(self.folder / "moved"))

    def test_a_bundle_and_the_python_package(self):
        self.shell(ROOT / "scripts/bundle", "first")
        bundle = (self.folder / "first").rename(self.folder / "my game")
        self.assertRegex(self.shell("ldd", bundle / "beatd"), "my game/libzmq")
        self.assertRegex(self.shell("ldd", bundle / "beatd"), "my game/libstdc")
        needs = self.shell("patchelf", "--print-needed", bundle / "libbeatd.so")
        self.assertNotIn("libstdc", needs)
        self.assertTrue((bundle / "licences/libsndfile1.txt").exists())
        self.assertIn("the beatd authors", (bundle / "licences/beatd.txt").read_text())
        source = shutil.copytree(ROOT / "clients/python", self.folder / "source")
        self.shell(
            sys.executable,
            "-m",
            "pip",
            "install",
            "--no-build-isolation",
            "--no-index",
            "--target",
            "site",
            source,
        )
        self.assert_hears(
            sys.executable, "-c", PYTHON, PYTHONPATH="site", BEATD_LIBRARY=bundle / "libbeatd.so"
        )
        data = self.folder / "Game_Data"
        (data / "StreamingAssets").mkdir(parents=True)
        (bundle.rename(data / "StreamingAssets/beatd") / "unity").rename(data / "Plugins")
        self.assertRegex(self.shell("ldd", data / "Plugins/libbeatd.so"), "Assets/beatd/libzmq")

    @slow
    def test_the_deb(self):
        self.shell("cpack", "--config", BUILD / "CPackConfig.cmake")
        [deb] = self.folder.glob("*.deb")
        self.assertIn("libportaudio2", self.shell("dpkg-deb", "--field", deb, "Depends"))
        self.shell("dpkg-deb", "--extract", deb, "root")
        self.check_prefix(self.folder / "root/usr")

    @slow
    def test_the_client_alone_from_a_git_url(self):
        fetch = f"FetchContent_Declare(beatd GIT_REPOSITORY file://{ROOT} GIT_TAG HEAD)"
        game = self.build_with_cmake(
            f"include(FetchContent)\n{fetch}\nFetchContent_MakeAvailable(beatd)"
        )
        self.assertNotIn("portaudio", (self.folder / "out/CMakeCache.txt").read_text())
        self.assert_hears(game, BEATD_PROGRAM=BIN / "beatd")


if __name__ == "__main__":
    unittest.main()
