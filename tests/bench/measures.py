"""What several benchmarks measure with."""

import numpy


def spread(values, unit="µs"):
    p50, p90, p99 = numpy.percentile(numpy.abs(values), [50, 90, 99])
    return f"p50 {p50:.1f}, p90 {p90:.1f}, p99 {p99:.1f} {unit} (n={len(values)})"


def true_click_times(record):
    """A cycle starts on the lower envelope of the listener's wake-ups. The envelope looks ahead,
    because after an xrun the server's timeline only ever steps later."""
    ns_per_frame = 1e9 / record["rate"]
    wake_ups = numpy.array(record["wake_ups"])
    origins = wake_ups - numpy.arange(len(wake_ups)) * record["period"] * ns_per_frame
    times = []
    for frame in record["clicks"]:
        ahead = origins[frame // record["period"] :][:48]
        if len(ahead) == 48:
            times.append(ahead.min() + (frame + record["latency"]) * ns_per_frame)
    return times
