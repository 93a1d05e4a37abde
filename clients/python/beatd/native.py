"""beatd.h, for ctypes."""

import ctypes as c
import functools
import os
import sys
from pathlib import Path
from typing import Any

TEXT, REAL, INT, LONG, HANDLE = c.c_char_p, c.c_double, c.c_int32, c.c_int64, c.c_void_p
EVENT, RETIMED, HELD, CANCELLED, MISSED, CONNECTION, DONE, FAILED = range(8)


class Error(Exception):
    """Its message names the cause."""


def fields(*groups: tuple[Any, str]) -> list[tuple[str, Any]]:
    return [(name, kind) for kind, names in groups for name in names.split()]


class Position(c.Structure):
    """Where a player is. The beat fields mean something only if `bpm` is not 0."""

    _fields_ = fields(
        (TEXT, "_segment _meter"),
        (REAL, "seconds beat_phase elapsed_seconds elapsed_beats bpm heard_bpm speed"),
        (LONG, "beat_index bar loop_index"),
        (INT, "beat_in_bar beats_per_bar _state"),
    )
    seconds: float
    beat_phase: float
    elapsed_seconds: float
    elapsed_beats: float
    bpm: float
    heard_bpm: float
    speed: float
    beat_index: int
    bar: int
    loop_index: int
    beat_in_bar: int
    beats_per_bar: int

    @property
    def segment(self) -> str:
        return text(self._segment)

    @property
    def meter(self) -> str:
        return text(self._meter)

    @property
    def state(self) -> str:
        return ("stopped", "playing", "paused")[int(self._state)]

    def __repr__(self) -> str:
        place = f"{self.seconds:.3f}s bar {self.bar} beat {self.beat_in_bar}"
        return f"<Position {self.state} {self.segment!r} {place}>"


class Health(c.Structure):
    _fields_ = fields(
        (REAL, "clock_uncertainty clock_skew_ppm output_latency"),
        (LONG, "dropouts"),
        (INT, "connection"),
    )
    clock_uncertainty: float
    clock_skew_ppm: float
    output_latency: float
    dropouts: int
    connection: int


class Pair(c.Structure):
    _fields_ = fields((TEXT, "key value"))


class Event(c.Structure):
    _fields_ = fields(
        (TEXT, "topic player name id"),
        (c.POINTER(Pair), "payload"),
        (c.POINTER(c.c_float), "values"),
        (REAL, "time duration_seconds"),
        (LONG, "index"),
        (INT, "payload_count value_count kind late unconfirmed"),
        (Position, "position"),
    )


class Overview(c.Structure):
    _fields_ = fields(
        (TEXT, "state segment"),
        (c.POINTER(TEXT), "states stingers"),
        (c.POINTER(Pair), "parameters"),
        (HANDLE, "peaks"),
        (REAL, "peaks_per_second length_seconds loop_start_seconds loop_end_seconds"),
        (INT, "state_count stinger_count parameter_count peak_count"),
    )


class Message(c.Structure):
    _fields_ = fields(
        (INT, "type source"),
        (TEXT, "text"),
        (c.POINTER(Overview), "overview"),
        (c.c_uint64, "command_id"),
        (REAL, "command_time"),
        (Event, "event"),
    )


class Window(c.Structure):
    _fields_ = fields((TEXT, "name"), (REAL, "within"))


class Judgement(c.Structure):
    _fields_ = fields((TEXT, "window"), (REAL, "error"), (INT, "hit"), (Event, "target"))


SIGNATURES: dict[str, list[Any]] = {
    "last_error": [TEXT],
    "now": [REAL],
    "open": [HANDLE, TEXT],
    "launch": [HANDLE, TEXT, c.POINTER(TEXT), INT, TEXT],
    "close": [None, HANDLE],
    "subscribe": [INT, HANDLE, TEXT, REAL, REAL, INT],
    "set_lead": [INT, HANDLE, INT, REAL, REAL],
    "unsubscribe": [None, HANDLE, INT],
    "poll": [INT, HANDLE, c.POINTER(Message)],
    "wait": [None, HANDLE, REAL],
    "get_position": [INT, HANDLE, TEXT, c.POINTER(Position)],
    "get_position_at": [INT, HANDLE, TEXT, REAL, c.POINTER(Position)],
    "get_feature": [INT, HANDLE, TEXT, TEXT, REAL, HANDLE, HANDLE],
    "upcoming": [INT, HANDLE, TEXT, REAL, c.POINTER(Event), INT],
    "active_spans": [INT, HANDLE, TEXT, c.POINTER(Event), INT],
    "judge": [INT, HANDLE, REAL, TEXT, c.POINTER(Window), INT, c.POINTER(Judgement)],
    "open_lane": [INT, HANDLE, TEXT, c.POINTER(Window), INT],
    "judge_lane": [INT, HANDLE, INT, REAL, c.POINTER(Judgement)],
    "calibrate": [INT, c.POINTER(REAL), INT, c.POINTER(REAL)],
    "set_offsets": [INT, HANDLE, REAL, REAL, REAL],
    "get_health": [INT, HANDLE, c.POINTER(Health)],
    "send": [INT, HANDLE, TEXT],
    "send_words": [INT, HANDLE, c.POINTER(TEXT), INT, REAL],
    "ask_overview": [INT, HANDLE, TEXT, INT],
}


@functools.cache
def library() -> Any:
    name = {"win32": "beatd.dll", "darwin": "libbeatd.1.dylib"}.get(sys.platform, "libbeatd.so.1")
    beside = Path(__file__).with_name(name)
    path = os.environ.get("BEATD_LIBRARY") or (str(beside) if beside.exists() else name)
    try:
        loaded = c.CDLL(path)
    except OSError as cause:
        raise Error(f"{cause}; install beatd, or set BEATD_LIBRARY to its {name}") from None
    for function, (result, *arguments) in SIGNATURES.items():
        getattr(loaded, f"beatd_{function}").restype = result
        getattr(loaded, f"beatd_{function}").argtypes = arguments
    return loaded


def checked(result: int | None) -> int:
    if result is None or result < 0:
        raise Error(text(library().beatd_last_error()))
    return result


def text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def texts(words: list[bytes]) -> tuple[Any, int]:
    return (TEXT * len(words))(*words), len(words)


def windows(widths: dict[str, float] | None) -> tuple[Any, int]:
    listed = [Window(name.encode(), within) for name, within in (widths or {}).items()]
    return (Window * len(listed))(*listed), len(listed)
