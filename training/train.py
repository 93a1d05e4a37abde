"""train.py FOLDER STEPS WEIGHTS: trains the network that engine/analysis/beat_network.cpp runs."""

import random
import sys
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional as f

BANDS, CHANNELS, TAPS, FRAME_RATE = 64, 32, 5, 50
DILATIONS = [1, 2, 4, 8, 16, 32, 64, 1, 3, 9]
FRAMES, BATCH = 900, 8
Clip = tuple[torch.Tensor, torch.Tensor, torch.Tensor]


def layer(inputs: int, outputs: int, taps: int, dilation: int = 1) -> torch.nn.Conv1d:
    return torch.nn.Conv1d(inputs, outputs, taps, dilation=dilation, padding=taps // 2 * dilation)


def network() -> torch.nn.ModuleList:
    layers = [layer(2 * BANDS, CHANNELS, 3)]
    for dilation in DILATIONS:
        layers += [layer(CHANNELS, CHANNELS, TAPS, dilation), layer(CHANNELS, CHANNELS, 1)]
    return torch.nn.ModuleList([*layers, layer(CHANNELS, 2, 1)])


def hear(layers: torch.nn.ModuleList, levels: torch.Tensor) -> torch.Tensor:
    """From levels, by band and frame, to the logits of a beat and of a downbeat."""
    rises = f.relu(levels - f.pad(levels, (1, -1)))
    first, *blocks, last = layers
    state = f.relu(first(torch.cat([levels / 4, rises], 1)))
    for wide, narrow in zip(blocks[::2], blocks[1::2]):
        state = state + narrow(f.dropout1d(f.relu(wide(state)), 0.05, layers.training))
    return last(state)


def example(clip: Clip) -> tuple[torch.Tensor, torch.Tensor]:
    """A stretch of a clip at another speed and pitch, with some bands turned down."""
    levels, beats, downbeats = clip
    speed = random.uniform(0.88, 1.14)
    start = random.uniform(0, levels.shape[1] - 2 - FRAMES * speed)
    frames = start + speed * torch.arange(FRAMES)
    bands = (torch.arange(BANDS) + random.randint(-2, 2)).clamp(0, BANDS - 1)
    levels = levels[bands].float()
    levels = torch.lerp(levels[:, frames.long()], levels[:, frames.long() + 1], frames % 1)
    gains = f.interpolate(torch.randn(1, 1, 9) * 0.45, BANDS, mode="linear").exp().view(-1, 1)
    low = random.randrange(BANDS)
    gains[low : low + random.randint(0, 10)] *= 0.1
    targets = torch.zeros(2, FRAMES)
    for target, times in zip(targets, (beats, downbeats)):
        if len(times):
            distance = (times * FRAME_RATE - frames[:, None]).abs().amin(1) / speed
            target += torch.exp(-(distance**2) / 2)
    return (levels.expm1() * gains).log1p(), targets


def load(path: Path) -> Clip:
    saved = np.load(path)
    return (
        torch.tensor(saved["levels"].T.copy()),
        torch.tensor(saved["beats"]).float(),
        torch.tensor(saved["downbeats"]).float(),
    )


def main(folder: str, steps: str, weights: str) -> None:
    torch.manual_seed(1)
    random.seed(1)
    clips = [load(path) for path in sorted(Path(folder).glob("*.npz"))]
    layers = network()
    optimiser = torch.optim.AdamW(layers.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 4e-3, total_steps=int(steps), pct_start=0.1
    )
    for step in range(int(steps)):
        levels, targets = map(torch.stack, zip(*map(example, random.sample(clips, BATCH))))
        loss = f.binary_cross_entropy_with_logits(hear(layers, levels), targets)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(layers.parameters(), 0.5)
        optimiser.step()
        schedule.step()
        if step % 500 == 0:
            print(step, loss.item(), flush=True)
    # For each layer: its weights by tap, input and output, and then its biases.
    parts = [part for each in layers for part in (each.weight.permute(2, 1, 0), each.bias)]
    torch.cat([part.flatten() for part in parts]).detach().numpy().astype("<f4").tofile(weights)


if __name__ == "__main__":
    main(*sys.argv[1:])
