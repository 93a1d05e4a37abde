"""The scenario of system/test_bindings.py, in Python. With "time", it times its calls instead."""

import asyncio
import sys
import timeit

import beatd


def say(step, passed):
    print(step, "ok" if passed else "FAILED", flush=True)


def wait(music, done):
    while not done():
        music.run(0.01)


async def query():
    async with beatd.Client() as music:

        async def note(beat):
            noted.append(beat)

        noted = []
        music.on("beat/main/", note)
        async for beat in music.events("beat/main/"):
            overview = await music.overview()
            refused = await asyncio.gather(music.set_state("x y"), return_exceptions=True)
            coming = music.upcoming("grid/64n/", 2)
            return (
                overview.segment == beat.position.segment == "clock"
                and isinstance(refused[0], beatd.Error)
                and len(coming) > 120
                and len(noted) > 0
                and music.lane("beat/").judge(beat.time).hit
            )


def scenario(music):
    connections, beats, cues, cancels = [], [], [], []
    music.on_connection = connections.append
    music.on("beat/main/", beats.append)
    wait(music, lambda: connections)
    say("absent", connections == [beatd.Connection.NONE] and music.position() is None)
    wait(music, lambda: len(beats) > 1)
    say(
        "beats",
        beats[1].index == beats[0].index + 1 and abs(beats[1].time - beats[0].time - 0.25) < 0.005,
    )
    judgement = music.judge(beats[1].time + 0.06)
    say("judgement", judgement.window == "good" and abs(judgement.error - 0.06) < 0.01)

    music.on("cue/main/sword/", cues.append, lead=9, on_cancel=cancels.append)
    music.send("seek 20.5s")
    wait(music, lambda: cues)
    say("lead", cues[0].time > beatd.now() + 1 and cues[0].payload == {"mark": "é"})
    music.command("seek", "0s")
    wait(music, lambda: cancels)
    say("cancel", cancels[0].id == cues[0].id)
    say("queries", asyncio.run(query()) and music.overview().result().segment == "clock")

    wait(music, lambda: beats[-1].position.bpm == 200)
    say("restart", connections.count(beatd.Connection.NONE) >= 2)
    for cycle in range(100):
        with beatd.Client() as other:
            wait(other, lambda: cycle % 2 or other.position())
    say("cycles", other.position() is None)


with beatd.Client() as client:
    if sys.argv[1:] == ["time"]:
        client.on("beat/main/", lambda beat: None)
        wait(client, client.position)
        times = [
            timeit.timeit(call, number=10**6) * 1000 for call in (client.position, client.poll)
        ]
        print("position {:.0f} ns, poll {:.0f} ns".format(*times))
    else:
        scenario(client)
