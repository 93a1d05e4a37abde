"""Stands in for RealtimeKit on the bus at $DBUS_SYSTEM_BUS_ADDRESS, with the same conditions.

It prints each thread that it is asked for, and gives it priority if it is allowed to.
"""

import contextlib
import os
import resource

from jeepney import MessageType, new_error, new_method_return
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection
from jeepney.low_level import HeaderFields

LONGEST_SPIN = 200_000


def answer(call):
    member = call.header.fields[HeaderFields.member]
    if member == "Get" and call.body[1] == "RTTimeUSecMax":
        return new_method_return(call, "v", (("x", LONGEST_SPIN),))
    if member != "MakeThreadRealtime":
        return new_error(call, "org.freedesktop.DBus.Error.UnknownMethod")
    thread, priority = call.body
    if not 0 <= resource.prlimit(thread, resource.RLIMIT_RTTIME)[1] <= LONGEST_SPIN:
        return new_error(call, "org.freedesktop.DBus.Error.AccessDenied")
    with contextlib.suppress(PermissionError):
        os.sched_setscheduler(
            thread, os.SCHED_RR | os.SCHED_RESET_ON_FORK, os.sched_param(priority)
        )
    with open(f"/proc/{thread}/comm") as name:
        print(name.read().strip(), priority, flush=True)
    return new_method_return(call)


with open_dbus_connection("SYSTEM") as bus:
    bus.send_and_get_reply(message_bus.RequestName("org.freedesktop.RealtimeKit1"))
    print("ready", flush=True)
    while True:
        if (message := bus.receive()).header.message_type == MessageType.method_call:
            bus.send(answer(message))
