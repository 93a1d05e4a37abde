"""Beats, cues and position from beatd. Times are seconds on the clock of `now()`."""

import pkgutil

from .answer import Answer
from .client import Client, Lane, Subscription, calibrate, now
from .native import Error, Health, Position
from .values import Connection, Event, Judgement, Overview, Reading, Receipt

# The generated protobuf modules, beatd.v1, may be elsewhere on the path.
__path__ = pkgutil.extend_path(__path__, __name__)

__all__ = [
    "Answer",
    "Client",
    "Connection",
    "Error",
    "Event",
    "Health",
    "Judgement",
    "Lane",
    "Overview",
    "Position",
    "Reading",
    "Receipt",
    "Subscription",
    "calibrate",
    "now",
]
