"""Real files from other people's tools, against their known answers.

The folder is $BEATD_CORPUS, or ../shared/corpus. Without it the test is skipped.
"""

import json
import os
import unittest
from pathlib import Path

from harness import ROOT, Case, run

CORPUS = Path(os.environ.get("BEATD_CORPUS", ROOT.parent / "shared" / "corpus"))
MILLISECOND = 0.001


def options_for(path, expected):
    """What the file leaves open and the answer assumes."""
    options = ["--fps", "59.94"] if "ASSUMES 59.94" in expected["how"] else []
    options += ["--encoding", "macintosh"] if "macroman" in path.name else []
    last_beat = max((beat["seconds"] for beat in expected.get("beats", [])), default=0)
    return [*options, "--until", last_beat + 1]


@unittest.skipUnless(CORPUS.is_dir(), "there is no corpus")
class Corpus(Case):
    def check_cues(self, found, expected):
        self.assertEqual([cue["name"] for cue in found], [cue["name"] for cue in expected])
        for cue, answer in zip(found, expected):
            for key in ("seconds", "duration_seconds"):
                self.assertAlmostEqual(cue[key], answer.get(key, 0), delta=MILLISECOND)

    def check_beats(self, path, found, expected):
        times = found["quarters"]
        if path.suffix == ".beats":  # These count from the first listed, which may be a pickup.
            times = [beat["seconds"] for beat in found["beats"]]
            times = [time for time in times if time > expected[0]["seconds"] - MILLISECOND]
        for answer in expected:
            self.assertAlmostEqual(times[answer["beat"]], answer["seconds"], delta=MILLISECOND)

    def check(self, path, expected):
        result = run("beatd", "inspect", "--json", path, *options_for(path, expected))
        self.assertEqual(result.returncode, 0, result.stderr)
        found = json.loads(result.stdout)
        for key, answer in expected.items():
            if key == "cues":
                self.check_cues(found["cues"], answer)
            elif key == "beats":
                self.check_beats(path, found, answer)
            elif key == "bpm":
                self.assertAlmostEqual(found["bpm"], answer, delta=0.001)
            elif key != "how":
                self.assertEqual(found[key], answer, key)

    def test_every_file_gives_its_answer(self):
        answers = sorted(CORPUS.rglob("*.expected.json"))
        self.assertTrue(answers)
        for answer in answers:
            path = answer.with_name(answer.name.removesuffix(".expected.json"))
            with self.subTest(str(path.relative_to(CORPUS))):
                self.check(path, json.loads(answer.read_text()))


if __name__ == "__main__":
    unittest.main()
