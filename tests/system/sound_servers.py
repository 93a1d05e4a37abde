"""Private sound servers that have no sound card, run from what scripts/unpack has unpacked.

Each yields its process and the environment in which a program finds it and no other.
"""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from harness import BUILD, PATIENCE, eventually, process

SERVERS = BUILD / "servers/usr"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def unpacked(pattern):
    """From the unpacked packages, or else from the installed ones."""
    return next(path for root in (SERVERS, Path("/usr")) for path in root.glob(pattern))


def environment(**variables):
    libraries = [*SERVERS.glob("lib/*-linux-*"), *SERVERS.glob("lib/*/pulseaudio")]
    libraries += SERVERS.glob("lib/*/pipewire-0.3")
    return dict(
        os.environ,
        PATH=f"{SERVERS}/bin:{os.environ['PATH']}",
        LD_LIBRARY_PATH=":".join(map(str, libraries)),
        JACK_NO_START_SERVER="1",
        DBUS_SESSION_BUS_ADDRESS="disabled:",
        DBUS_SYSTEM_BUS_ADDRESS="disabled:",
    ) | {name: str(value) for name, value in variables.items()}


def desktop(folder, alsa):
    """The environment of a user who lives in `folder`, and has only that for ALSA."""
    (folder / "run").mkdir(mode=0o700, exist_ok=True)
    (folder / "asound.conf").write_text(alsa)
    return environment(
        HOME=folder,
        XDG_RUNTIME_DIR=folder / "run",
        XDG_CONFIG_HOME=folder,
        XDG_STATE_HOME=folder,
        ALSA_CONFIG_PATH=folder / "asound.conf",
        JACK_DEFAULT_SERVER="none",
        PULSE_SERVER=f"unix:{folder}/run/pulse/native",
        PIPEWIRE_RUNTIME_DIR=folder / "run",
    )


@contextlib.contextmanager
def private_bus(folder):
    """Yields the address of a D-Bus that starts no service."""
    (folder / "bus.conf").write_text(
        f"""<busconfig><listen>unix:path={folder}/bus</listen><policy context="default">
        <allow user="*"/><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
        </policy></busconfig>"""
    )
    command = ["dbus-daemon", f"--config-file={folder}/bus.conf", "--print-address"]
    with process(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as bus:
        yield bus.stdout.readline().strip().split(",")[0]


@contextlib.contextmanager
def realtime_kit(folder):
    """Yields a stand-in, and the variable with which a program finds it."""
    (folder / "system").mkdir(exist_ok=True)
    with private_bus(folder / "system") as address:
        variable = {"DBUS_SYSTEM_BUS_ADDRESS": address}
        command = [sys.executable, "-B", Path(__file__).with_name("realtime_kit.py")]
        with process(command, env=os.environ | variable, stdout=subprocess.PIPE) as kit:
            kit.stdout.readline()
            yield kit, variable


@contextlib.contextmanager
def jack_server(frames=512, rate=48000):
    # JACK has eight slots for servers, and frees that of a killed one only for its namesake.
    name = "beatd-test"
    env = environment(
        JACK_DEFAULT_SERVER=name,
        JACK_NO_AUDIO_RESERVATION=1,
        JACK_DRIVER_DIR=unpacked("lib/*/jack/jack_dummy.so").parent,
    )
    command = ["jackd", "-n", name, "-d", "dummy", "-r", rate, "-p", frames]
    with process(command, env=env, **QUIET) as server:
        subprocess.run(["jack_wait", "-w", "-t", str(PATIENCE)], env=env, check=True, **QUIET)
        yield server, env


@contextlib.contextmanager
def pulse_server(folder, sink="module-null-sink", **variables):
    """It is ALSA's `default` and `pulse`."""
    env = desktop(folder, "pcm.default.type pulse\npcm.pulse.type pulse\n") | variables
    socket = folder / "run/pulse/native"
    socket.parent.mkdir(mode=0o700, exist_ok=True)
    socket.unlink(missing_ok=True)
    modules = unpacked("lib/pulse-*/modules")
    env["LD_LIBRARY_PATH"] += f":{modules}"
    command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "-p", modules]
    command += ["-L", sink, "-L", f"module-native-protocol-unix socket={socket} auth-anonymous=1"]
    with process(command, env=env, **QUIET) as server:
        eventually(socket.exists)
        yield server, env


@contextlib.contextmanager
def pulse_on_jack(folder):
    """A JACK client can record what this one plays."""
    with jack_server() as (_, jack):
        server = {"JACK_DEFAULT_SERVER": jack["JACK_DEFAULT_SERVER"]}
        with pulse_server(folder, "module-jack-sink channels=2", **server) as running:
            yield running


@contextlib.contextmanager
def pipewire_server(folder, quantum=1024, plugin="pipewire", rate=48000):
    """It is ALSA's `default`, through that plug-in. Its quantum can be no smaller."""
    library = unpacked("lib/*/alsa-lib/libasound_module_pcm_pipewire.so")
    alsa = f'pcm_type.pipewire.lib "{library}"\npcm.default.type {plugin}\n'
    env = desktop(folder, alsa)
    settings = folder / "pipewire"
    (settings / "pipewire.conf.d").mkdir(parents=True, exist_ok=True)
    for file in unpacked("share/pipewire").glob("*.conf"):
        (settings / file.name).write_text(file.read_text())
    (settings / "pipewire.conf.d/sink.conf").write_text(
        f"""context.properties = {{ default.clock.rate = {rate}
              default.clock.quantum = {max(quantum, 1024)} default.clock.min-quantum = {quantum}
              vm.overrides = {{ default.clock.min-quantum = {quantum} }} }}
            context.objects = [ {{ factory = adapter args = {{
              factory.name = support.null-audio-sink node.name = sink media.class = Audio/Sink
              audio.position = "FL,FR" audio.rate = {rate} priority.driver = 30000 }} }} ]"""
    )
    # Without the plug-ins for hardware, it cannot take this machine's real cards.
    plugins = folder / "plugins"
    if not plugins.exists():
        for name in ("support", "audioconvert", "audiomixer", "control"):
            shutil.copytree(unpacked(f"lib/*/spa-0.2/{name}"), plugins / name)
    policy = unpacked("share/wireplumber")
    env.update(
        PIPEWIRE_MODULE_DIR=str(unpacked("lib/*/pipewire-0.3/*-adapter.so").parent),
        SPA_PLUGIN_DIR=str(plugins),
        WIREPLUMBER_MODULE_DIR=str(unpacked("lib/*/wireplumber-0.*")),
        WIREPLUMBER_CONFIG_DIR=str(policy),
        WIREPLUMBER_DATA_DIR=str(policy),
    )
    sockets = folder / "run/pipewire-0", folder / "run/pulse/native"
    for socket in sockets:
        socket.unlink(missing_ok=True)
    with contextlib.ExitStack() as stack:
        env["DBUS_SESSION_BUS_ADDRESS"] = stack.enter_context(private_bus(folder))
        server = stack.enter_context(process(["pipewire"], env=env, **QUIET))
        eventually(sockets[0].exists)
        for command in (["wireplumber"], ["pipewire", "-c", "pipewire-pulse.conf"]):
            stack.enter_context(process(command, env=env, **QUIET))
        eventually(sockets[1].exists)
        eventually(lambda: b"playback_FL" in subprocess.check_output(["pw-link", "-i"], env=env))
        yield server, env


def as_jack_client(env):
    """In this environment, a JACK program joins PipeWire."""
    jack = unpacked("lib/*/pipewire-0.3/jack")
    return dict(env, LD_LIBRARY_PATH=f"{jack}:{env['LD_LIBRARY_PATH']}", JACK_DEFAULT_SERVER="")
