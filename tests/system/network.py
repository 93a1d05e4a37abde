"""Two hosts and the wire between them, as network namespaces with no route out. Needs root."""

import contextlib
import os
import subprocess
import tempfile
import time

from harness import process

DAEMON_ADDRESS = "10.77.0.1"
CLIENT_ADDRESS = "10.77.0.2"


def can_make_hosts():
    return os.geteuid() == 0 and subprocess.run(["unshare", "--net", "true"]).returncode == 0


class Network:
    def __init__(self):
        self.names = {role: f"beatd-{os.getpid()}-{role}" for role in ("daemon", "client", "wire")}

    def inside(self, role):
        return ["ip", "netns", "exec", self.names[role]]

    def ip(self, role, words):
        subprocess.run(["ip", "-n", self.names[role], *words.split()], check=True)

    def plug(self, plugged):
        """Packets vanish while it is unplugged; neither host sees its own link go down."""
        self.ip("wire", f"link set to-client {'master br-client' if plugged else 'nomaster'}")


@contextlib.contextmanager
def two_hosts(delay=None):
    """`delay` is in wirefilter's form: "3+2" is 3 ± 2 ms each way."""
    net = Network()
    with contextlib.ExitStack() as stack:
        for name in net.names.values():
            subprocess.run(["ip", "netns", "add", name], check=True)
            stack.callback(subprocess.run, ["ip", "netns", "delete", name])
        for role, address in (("client", CLIENT_ADDRESS), ("daemon", DAEMON_ADDRESS)):
            bridge = f"br-{role}" if delay else "br-client"
            if bridge == f"br-{role}":
                net.ip("wire", f"link add {bridge} up type bridge")
            net.ip("wire", f"link add to-{role} type veth peer eth0 netns {net.names[role]}")
            net.ip("wire", f"link set to-{role} master {bridge} up")
            net.ip(role, f"address add {address}/24 dev eth0")
            net.ip(role, "link set eth0 up")
            net.ip(role, "link set lo up")
            if delay:
                net.ip("wire", f"tuntap add tap-{role} mode tap")
                net.ip("wire", f"link set tap-{role} master {bridge} up")
        if delay:
            sockets = stack.enter_context(tempfile.TemporaryDirectory()) + "/switch"
            for command in (
                ["vde_switch", "--hub", "--tap", "tap-daemon", "--sock", sockets],
                ["wirefilter", "-v", f"{sockets}:tap://tap-client", "-d", delay],
            ):
                pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
                stack.enter_context(process([*net.inside("wire"), *command], **pipes))
                time.sleep(1)
        yield net
