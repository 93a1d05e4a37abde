"""Commands that wait, and players that come and go, through beatctl."""

import json
import unittest

from harness import Case, daemon, receive_until


class Commands(Case):
    def test_pending_lists_what_waits_and_transport_tells_what_became_of_it(self):
        with daemon("play", "--bpm", 120) as beatd, beatd.subscribe("transport/") as events:
            self.assertEqual(beatd.ctl("pending").stdout, "no command is waiting\n")
            beatd.ctl("load", "--bpm", 90, "--player", "lights", check=True)
            beatd.ctl("seek", "bar", 9, "--after", "5min", "--player", "lights", check=True)
            self.assertRegex(
                beatd.ctl("pending").stdout, r"^\d+  lights  seek bar 9 beat 1  in \d+"
            )
            (waiting,) = json.loads(beatd.ctl("pending", "--json").stdout)["commands"]

            beatd.ctl("remove-player", "lights", check=True)
            told = receive_until(events, lambda event: event.name == "removed")
            names = [event.name for event in told if event.player == "lights"]
            self.assertEqual(names, ["state", "play", "waiting", "stop", "dropped", "removed"])
            self.assertEqual(told[-2].payload["id"], waiting["id"])
            self.assertEqual([each.name for each in beatd.ask(status={}).status.players], ["main"])
            self.assert_fails_with(beatd.ctl("position", "--player", "lights"), "no player")


if __name__ == "__main__":
    unittest.main()
