import asyncio
import ctypes
import logging
import os
import threading
import weakref
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any

from . import native
from .answer import Answer
from .native import Error, Health, Position, checked, library
from .values import Connection, Event, Judgement, Overview, Reading, Receipt

Callback = Callable[[Event], object]
log = logging.getLogger("beatd")


def now() -> float:
    """On Linux this is time.monotonic()."""
    return float(library().beatd_now())


def calibrate(errors: Sequence[float]) -> float:
    """Turns the errors of 8 or more taps into an amount to add to the input offset."""
    offset = native.REAL()
    checked(library().beatd_calibrate((native.REAL * len(errors))(*errors), len(errors), offset))
    return offset.value


class Handle:
    """Closes the native client when the last call that uses it has returned, on any thread."""

    def __init__(self, address: int | None) -> None:
        self._as_parameter_ = native.HANDLE(checked(address))
        weakref.finalize(self, library().beatd_close, address).atexit = False


class Subscription:
    """It lasts until cancel(), or until its client closes."""

    def __init__(self, client: "Client", number: int) -> None:
        self._client, self._number = client, number

    def set_lead(self, seconds: float = 0, beats: float = 0) -> None:
        self._client._call("set_lead", self._number, seconds, beats)

    def cancel(self) -> None:
        self._client._callbacks.pop(self._number, None)
        library().beatd_unsubscribe(self._client._handle, self._number)


class Lane(Subscription):
    def judge(self, pressed_at: float) -> Judgement | None:
        raw = native.Judgement()
        return (
            Judgement.of(raw)
            if self._client._call("judge_lane", self._number, pressed_at, raw)
            else None
        )


class Client:
    """Connects, syncs clocks and reconnects by itself. Callbacks run in poll() or run(), or on the
    event loop inside `async with`."""

    def __init__(self, endpoint: str = "", *, _address: int | None = None) -> None:
        self._library = library()
        self._handle: Handle | None = Handle(
            _address or self._library.beatd_open(endpoint.encode())
        )
        self._message = native.Message()
        self._callbacks: dict[int, list[Callback | None]] = {}
        self._awaited: dict[int, Answer[Any]] = {}
        self._pump: asyncio.Task[None] | None = None
        self._tasks: set[asyncio.Task[object]] = set()  # The loop itself holds them only weakly.
        self._polling_thread: int | None = None
        self.on_connection: Callable[[Connection], object] | None = None

    @classmethod
    def launch(
        cls, show: str | os.PathLike[str], *arguments: object, program: str = ""
    ) -> "Client":
        """Starts a private daemon, with the arguments of `beatd play`. It ends with this client."""
        words = native.texts([os.fsencode(str(word)) for word in arguments])
        return cls(
            _address=checked(
                library().beatd_launch(os.fsencode(show), *words, os.fsencode(program))
            )
        )

    def close(self) -> None:
        self._handle = None
        self._callbacks.clear()
        while self._awaited:
            self._awaited.popitem()[1].cancel()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def on(
        self,
        topic: str,
        callback: Callback,
        *,
        lead: float = 0,
        lead_beats: float = 0,
        on_retime: Callback | None = None,
        on_hold: Callback | None = None,
        on_cancel: Callback | None = None,
        skip_stale: bool = False,
    ) -> Subscription:
        number = self._call("subscribe", topic.encode(), lead, lead_beats, skip_stale)
        self._callbacks[number] = [callback, on_retime, on_hold, on_cancel]
        return Subscription(self, number)

    def poll(self) -> None:
        """Runs the callbacks that are due. Call it once a video frame. If some raise, the others
        still run; then the first exception is raised again, and the rest are logged."""
        self._polling_thread = threading.get_ident()
        first: Exception | None = None
        while self._library.beatd_poll(self._handle, self._message) > 0:
            try:
                self._deliver(self._message)
            except Exception as error:
                if first is None:
                    first = error
                else:
                    log.exception("a callback failed")
        if first is not None:
            try:
                raise first
            finally:
                first = None  # Its traceback holds this frame, and with it the client.

    def run(self, seconds: float = float("inf")) -> None:
        """Runs callbacks as they fall due, for this long or until close()."""
        end = now() + seconds
        while self._handle and now() < end:
            self._library.beatd_wait(self._handle, end - now())
            self.poll()

    def position(self, player: str = "main") -> Position | None:
        """What is heard now. None while there is no daemon."""
        position = Position()
        return (
            position
            if self._library.beatd_get_position(self._handle, player.encode(), position) > 0
            else None
        )

    def position_at(self, time: float, player: str = "main") -> Position | None:
        position = Position()
        return position if self._call("get_position_at", player.encode(), time, position) else None

    def feature(self, name: str, time: float = 0, player: str = "main") -> Reading | None:
        """Such as "loudness", now or at a time. None until it is worked out, or in a pause."""
        values, label = ctypes.POINTER(ctypes.c_float)(), native.TEXT()
        count = self._call(
            "get_feature",
            player.encode(),
            name.encode(),
            time,
            ctypes.byref(values),
            ctypes.byref(label),
        )
        return Reading(values[:count], native.text(label.value or b"")) if count else None

    def upcoming(self, topic: str, seconds: float) -> list[Event]:
        return self._list("upcoming", topic.encode(), seconds)

    def active_spans(self, topic: str = "cue/") -> list[Event]:
        return self._list("active_spans", topic.encode())

    def judge(
        self, pressed_at: float, topic: str = "beat/main/", windows: dict[str, float] | None = None
    ) -> Judgement | None:
        raw = native.Judgement()
        return (
            Judgement.of(raw)
            if self._call("judge", pressed_at, topic.encode(), *native.windows(windows), raw)
            else None
        )

    def lane(
        self, topic: str, windows: dict[str, float] | None = None, on_miss: Callback | None = None
    ) -> Lane:
        """Judges presses so that each target can be hit once."""
        number = self._call("open_lane", topic.encode(), *native.windows(windows))
        self._callbacks[number] = [None, None, None, None, on_miss]
        return Lane(self, number)

    def set_offsets(self, audio: float = 0, video: float = 0, input: float = 0) -> None:
        self._call("set_offsets", audio, video, input)

    def health(self) -> Health:
        health = Health()
        self._call("get_health", health)
        return health

    def send(self, command: str) -> Answer[Receipt]:
        """Any command, in beatctl's words. A failure is also logged."""
        return self._await(self._call("send", command.encode()))

    def command(self, *words: object, not_before: float = 0, **options: object) -> Answer[Receipt]:
        """The same with no need for quotes: command("state", name, at="bar")."""
        words += tuple(
            word for key, value in options.items() for word in (f"--{key.replace('_', '-')}", value)
        )
        return self._await(
            self._call(
                "send_words", *native.texts([str(word).encode() for word in words]), not_before
            )
        )

    def set_state(self, name: str, **options: str) -> Answer[Receipt]:
        return self.command("state", name, not_before=0, **options)

    def stinger(self, name: str, **options: str) -> Answer[Receipt]:
        return self.command("stinger", name, not_before=0, **options)

    def overview(self, player: str = "main", waveform: bool = False) -> Answer[Overview]:
        return self._await(self._call("ask_overview", player.encode(), waveform))

    async def __aenter__(self) -> "Client":
        self._pump = asyncio.create_task(self._keep_polling())
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
        if self._pump:
            await self._pump

    async def events(
        self, topic: str, *, lead: float = 0, lead_beats: float = 0
    ) -> AsyncIterator[Event]:
        """For use inside `async with`."""
        if not self._pump:
            raise Error("events() needs the client to be opened with `async with`")
        queue: asyncio.Queue[Event | None] = asyncio.Queue()
        subscription = self.on(topic, queue.put_nowait, lead=lead, lead_beats=lead_beats)

        def end(_: object) -> None:
            queue.put_nowait(None)

        self._pump.add_done_callback(end)
        try:
            while event := await queue.get():
                yield event
        finally:
            self._pump.remove_done_callback(end)
            subscription.cancel()

    async def _keep_polling(self) -> None:
        while self._handle:
            await asyncio.to_thread(self._library.beatd_wait, self._handle, 0.05)
            try:
                self.poll()
            except Exception:
                log.exception("a callback failed")

    def _call(self, function: str, *arguments: object) -> int:
        if not self._handle:
            raise Error("the client is closed")
        return checked(getattr(self._library, f"beatd_{function}")(self._handle, *arguments))

    def _list(self, function: str, *arguments: object, capacity: int = 64) -> list[Event]:
        events = (native.Event * capacity)()
        count = self._call(function, *arguments, events, capacity)
        if count > capacity:
            return self._list(function, *arguments, capacity=2 * count)
        return [Event.of(raw) for raw in events[:count]]

    def _await(self, number: int) -> Answer[Any]:
        return self._awaited.setdefault(number, Answer(self._poll_for))

    def _poll_for(self, answer: Answer[Any], timeout: float | None) -> float | None:
        """Returns how long is still to be waited."""
        if self._polling_thread not in (None, threading.get_ident()):
            return timeout
        end = now() + (float("inf") if timeout is None else timeout)
        while not answer.done() and now() < end:
            self._library.beatd_wait(self._handle, min(0.05, end - now()))
            self.poll()
        return 0

    def _deliver(self, message: native.Message) -> None:
        kind, source, words = message.type, message.source, native.text(message.text)
        if kind <= native.MISSED:
            if (callbacks := self._callbacks.get(source)) and (callback := callbacks[kind]):
                if asyncio.iscoroutine(started := callback(Event.of(message.event))):
                    self._tasks.add(task := asyncio.create_task(started))
                    task.add_done_callback(self._tasks.discard)
            return
        if words:
            log.log(
                logging.INFO if (kind, source) == (native.CONNECTION, 1) else logging.WARNING,
                "%s",
                words,
            )
        if kind == native.CONNECTION:
            if self.on_connection:
                self.on_connection(Connection(source))
        elif (future := self._awaited.pop(source, None)) and not future.cancelled():
            if kind == native.FAILED:
                future.set_exception(Error(words))
            elif message.overview:
                future.set_result(Overview.of(message.overview.contents))
            else:
                future.set_result(
                    Receipt(message.command_id, message.command_time or None, words.splitlines())
                )
