"""How to run tests/bindings in each language. Each function returns a command."""

import os
import shutil
import subprocess
import sys

from harness import BIN, BUILD, ROOT

SOURCES = ROOT / "tests" / "bindings"


def environment(**more):
    paths = {"LD_LIBRARY_PATH": BUILD / "lib", "PYTHONPATH": ROOT / "clients" / "python"}
    return dict(os.environ, PYTHONDONTWRITEBYTECODE="1", **paths, **more)


def c(_):
    return [BIN / "c_scenario"]


def python(_):
    return [sys.executable, SOURCES / "scenario.py"]


def csharp(folder):
    files = [*SOURCES.glob("*.cs"), *(ROOT / "clients/csharp/Runtime").glob("*.cs")]
    options = ["-optimize", "-warnaserror", "-warn:4", "-d:UNITY_5_3_OR_NEWER", "-codepage:utf8"]
    subprocess.run(["mcs", *options, f"-out:{folder}/scenario.exe", *files], check=True)
    return ["mono", folder / "scenario.exe"]


def godot(folder):
    project = shutil.copytree(ROOT / "clients" / "godot", folder / "project")
    for script in SOURCES.glob("*.gd"):
        shutil.copy(script, project)
    (project / "project.godot").write_text("config_version=4\n")
    return ["env", f"HOME={folder}", "godot3-server", "--path", project, "-s", "scenario.gd"]
