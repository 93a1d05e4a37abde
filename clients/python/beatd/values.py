"""What the library gives, copied out of its memory."""

import ctypes
import enum
from dataclasses import dataclass
from typing import Any

from . import native
from .native import text


class Connection(enum.IntEnum):
    NONE = 0
    FOLLOWING = 1
    COASTING = 2


def pairs(first: Any, count: int) -> dict[str, str]:
    return {text(pair.key): text(pair.value) for pair in first[:count]}


@dataclass(frozen=True)
class Event:
    topic: str
    player: str
    name: str
    id: str  # The same in every message about this event.
    payload: dict[str, str]
    values: list[float]  # Of a feature.
    time: float  # When it is heard.
    duration_seconds: float
    index: int
    late: bool
    unconfirmed: bool
    position: native.Position

    @classmethod
    def of(cls, raw: native.Event) -> "Event":
        return cls(
            text(raw.topic),
            text(raw.player),
            text(raw.name),
            text(raw.id),
            pairs(raw.payload, raw.payload_count),
            raw.values[: raw.value_count],
            raw.time,
            raw.duration_seconds,
            raw.index,
            bool(raw.late),
            bool(raw.unconfirmed),
            native.Position.from_buffer_copy(raw.position),
        )


@dataclass(frozen=True)
class Judgement:
    window: str
    error: float  # Negative is early.
    hit: bool
    target: Event

    @classmethod
    def of(cls, raw: native.Judgement) -> "Judgement":
        return cls(text(raw.window), raw.error, bool(raw.hit), Event.of(raw.target))


@dataclass(frozen=True)
class Reading:
    values: list[float]
    label: str


@dataclass(frozen=True)
class Receipt:
    id: int
    time: float | None  # When it will be heard; None if a pause holds it.
    warnings: list[str]


@dataclass(frozen=True)
class Overview:
    state: str
    states: list[str]
    stingers: list[str]
    parameters: dict[str, float]
    segment: str
    length_seconds: float
    loop: tuple[float, float] | None
    peaks: bytes
    peaks_per_second: float

    @classmethod
    def of(cls, raw: native.Overview) -> "Overview":
        return cls(
            text(raw.state),
            [text(name) for name in raw.states[: raw.state_count]],
            [text(name) for name in raw.stingers[: raw.stinger_count]],
            {
                key: float(value)
                for key, value in pairs(raw.parameters, raw.parameter_count).items()
            },
            text(raw.segment),
            raw.length_seconds,
            (raw.loop_start_seconds, raw.loop_end_seconds) if raw.loop_end_seconds else None,
            ctypes.string_at(raw.peaks, raw.peak_count) if raw.peaks else b"",
            raw.peaks_per_second,
        )
