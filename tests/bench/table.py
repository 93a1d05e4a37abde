"""The one table of beatd against its peers and targets."""

ROWS = []


def row(measure, ours, theirs, target, met):
    ROWS.append((measure, ours, theirs, target, "met" if met else "**missed**"))
    print(" | ".join(ROWS[-1]), flush=True)


def against(measure, ours, peer, theirs, times, unit="µs"):
    """The target is to be that many times lower, or within 1 / `times` if that is under 1."""
    target = f"{times:g} times less" if times > 1 else f"within {1 / times:g} times"
    ratio = f"{theirs / ours:.1f} times less" if times > 1 else f"{ours / theirs:.2f} times"
    figures = f"{ours:,.1f} {unit}: {ratio}", f"{peer}: {theirs:,.1f} {unit}"
    row(measure, *figures, target, ours * times <= theirs)


def under(measure, ours, limit, unit):
    row(measure, f"{ours:,.{1 if ours > 2 else 2}f} {unit}", "", f"under {limit:g}", ours < limit)


def print_table():
    if ROWS:
        print("\n| Measure | beatd | Peer | Target | |\n|---|---|---|---|---|")
        print("\n".join(f"| {' | '.join(each)} |" for each in ROWS))
