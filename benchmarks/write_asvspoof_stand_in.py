"""Write a corpus of noise with the lists, speakers and file counts of ASVspoof 2019 PA, to measure time and memory."""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import soundfile

from avlive.media.recording import SAMPLE_RATE

PARTITIONS = {"train": (20, 5_400, 48_600), "dev": (20, 5_400, 24_300), "eval": (67, 18_090, 116_640)}
"""Speakers, bona fide files and spoofed files."""
ATTACKS = ["".join(letters) for letters in product("ABC", repeat=2)]
ASV_CLASSES = {"bonafide target": 3, "bonafide nontarget": -3} | {f"{attack} spoof": 1 for attack in ATTACKS}


def write_corpus(root: Path, share: float, seconds: float) -> None:
    rng = np.random.default_rng(0)
    (list_directory := root / "ASVspoof2019_PA_cm_protocols").mkdir(parents=True)
    for number, (partition, (speaker_count, *counts)) in enumerate(PARTITIONS.items()):
        (audio_directory := root / f"ASVspoof2019_PA_{partition}" / "flac").mkdir(parents=True)
        live_count, fake_count = (round(share * count) for count in counts)
        rows = []
        for index, attack in enumerate(["-"] * live_count + rng.choice(ATTACKS, fake_count).tolist()):
            name, key = f"PA_{partition[0].upper()}_{index:07d}", "bonafide" if attack == "-" else "spoof"
            envelope = np.repeat(rng.uniform(0.02, 0.2, round(20 * seconds)), SAMPLE_RATE // 20)
            noise = envelope * rng.uniform(-1, 1, len(envelope))
            audio = noise + rng.normal(0.3 if attack == "-" else 0, 0.1) * np.roll(noise, 1)
            soundfile.write(audio_directory / f"{name}.flac", audio, SAMPLE_RATE, compression_level=0)
            rows.append(f"PA_{100 * number + index % speaker_count:04d} {name} aaa {attack} {key}\n")
        suffix = "trn" if partition == "train" else "trl"
        (list_directory / f"ASVspoof2019.PA.cm.{partition}.{suffix}.txt").write_text("".join(rows))
    scores = (
        f"{labels} {score:.4f}\n" for labels, mean in ASV_CLASSES.items() for score in rng.normal(mean, 2, 20_000)
    )
    (root / "ASVspoof2019.PA.asv.eval.gi.trl.scores.txt").write_text("".join(scores))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--share", type=float, default=1.0, help="of the release's files")
    parser.add_argument("--seconds", type=float, default=4.0, help="the length of each file")
    arguments = parser.parse_args()
    write_corpus(arguments.output_directory, arguments.share, arguments.seconds)
