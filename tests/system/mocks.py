"""Sound cards and a disk that a test can break; see tests/mocks."""

import contextlib
import os
import subprocess
import unittest
import wave

import numpy
from harness import BIN, BUILD, eventually, process
from sound_servers import desktop


class Card:
    def __init__(self, folder, rate=48000):
        self.folder, self.rate = folder, rate
        folder.mkdir()
        (folder / "played").touch()

    def unplug(self):
        (self.folder / "unplugged").touch()

    def plug_in(self):
        (self.folder / "unplugged").unlink()

    def suspend(self):
        (self.folder / "suspend").touch()

    def listen(self, seconds=0.25):
        """The next samples that it plays."""
        played = self.folder / "played"
        start, count = played.stat().st_size, int(seconds * self.rate)
        eventually(lambda: played.stat().st_size >= start + 2 * count)
        return numpy.fromfile(played, numpy.int16, count, offset=start)

    def pitch(self):
        """In hertz, or 0 for silence."""
        spectrum = abs(numpy.fft.rfft(self.listen()))
        return int(spectrum.argmax()) * 4 if spectrum.max() > 1e6 else 0

    def wait_for_pitch(self, hertz):
        eventually(lambda: self.pitch() == hertz)


def with_cards(folder, **cards):
    """An environment in which ALSA has only those, by their names."""
    lines = [f'pcm_type.card.lib "{BUILD}/lib/libmock_card.so"']
    for name, card in cards.items():
        lines.append(f'pcm.{name} {{ type card folder "{card.folder}" rate {card.rate} }}')
    return desktop(folder, "\n".join(lines))


def write_tone(path, hertz, seconds, rate=8000):
    """A WAV or, by its ending, an Ogg."""
    second = 8000 * numpy.sin(2 * numpy.pi * hertz * numpy.arange(rate) / rate)
    wav = path.with_name(f"{path.name}.pcm") if path.suffix == ".ogg" else path
    with wave.open(str(wav), "wb") as out:
        out.setparams((1, 2, rate, 0, "NONE", ""))
        out.writeframes(second.astype("<i2").tobytes() * seconds)
    if wav != path:
        subprocess.run(["oggenc", "-Q", "-o", path, wav], check=True)
        wav.unlink()
    return path


@contextlib.contextmanager
def mock_disk(folder, mount_point):
    mount_point.mkdir()
    with process([BIN / "mock_disk", folder, mount_point], stderr=subprocess.PIPE) as disk:
        eventually(lambda: os.path.ismount(mount_point) or disk.poll() is not None)
        if disk.poll() is not None:
            raise unittest.SkipTest(f"FUSE cannot be used here: {disk.stderr.read()}")
        try:
            yield mount_point
        finally:
            (folder / "stall").unlink(missing_ok=True)
