"""A miniature of ASVspoof 2019 LA. Each clip is noise, and each attack has a spectral peak of its own."""

import av
import numpy as np
from scipy.signal import lfilter

from avlive.core.seeds import rng_for

PEAKS_HZ = {"-": 300, "A01": 1200, "A02": 2400, "A07": 3600}
PARTITIONS = {"train": ("A01", "A02"), "dev": ("A01", "A02"), "eval": ("A01", "A07")}
SPEAKERS_PER_PARTITION, LIVE_CLIPS_PER_SPEAKER = 2, 4


def write_flac(path, attack):
    pole = 0.9 * np.exp(2j * np.pi * PEAKS_HZ[attack] / 16000)
    rng = rng_for(path.name)
    envelope = np.repeat(rng.uniform(0.05, 1, 20), 800)
    audio = lfilter([1], np.poly([pole, pole.conjugate()]).real, envelope * rng.standard_normal(16000))
    frame = av.AudioFrame.from_ndarray((8000 * audio / abs(audio).max()).astype(np.int16)[None], "s16", "mono")
    frame.rate = 16000
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("flac", 16000, layout="mono")
        container.mux([*stream.encode(frame), *stream.encode(None)])


def write_asvspoof(root):
    """Give the config's entry. Every speaker has four live clips, and one fake of each of the partition's attacks."""
    (lists := root / "ASVspoof2019_LA_cm_protocols").mkdir(parents=True)
    for index, (partition, attacks) in enumerate(PARTITIONS.items()):
        rows = []
        for speaker in range(SPEAKERS_PER_PARTITION):
            for attack in ["-"] * LIVE_CLIPS_PER_SPEAKER + list(attacks):
                name = f"LA_{partition[0].upper()}_{len(rows)}"
                write_flac(root / f"ASVspoof2019_LA_{partition}" / "flac" / f"{name}.flac", attack)
                rows.append(f"LA_00{index}{speaker} {name} - {attack} {'bonafide' if attack == '-' else 'spoof'}")
        suffix = "trn" if partition == "train" else "trl"
        (lists / f"ASVspoof2019.LA.cm.{partition}.{suffix}.txt").write_text("\n".join(rows))
    return {"name": "la", "layout": "asvspoof", "path": str(root)}


def write_asv_scores(root):
    """The organisers' file, whose rows name no clip."""
    rng, means = rng_for("asv"), {"bonafide target": 3, "bonafide nontarget": -1, "A01 spoof": 2, "A07 spoof": 0}
    (path := root / "ASVspoof2019.LA.asv.eval.gi.trl.scores.txt").write_text(
        "".join(f"{labels} {score:.5f}\n" for labels, mean in means.items() for score in rng.normal(mean, 2, 50))
    )
    return str(path)
