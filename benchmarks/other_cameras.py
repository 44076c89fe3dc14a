"""Try a model's liveness on clips from elsewhere: each as it is, and each dubbed with the sound of the others.

Usage: other_cameras.py MODEL CLIP[=TEXT]...
Clips given the same TEXT say the same words, and are not paired.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from avlive import api
from avlive.media.read import read_recording
from avlive.media.recording import Recording
from avlive.media.write import write_video


def main(model_file: str, *arguments: str) -> None:
    model = api.load_model(model_file)
    texts = {clip: text or clip for clip, _, text in (argument.partition("=") for argument in arguments)}
    recordings = {clip: read_recording(clip) for clip in texts}
    print(f"unaltered clips accepted: {sum(api.sync(model, clip).live for clip in texts)} of {len(texts)}")
    pairs = [(seen, heard) for seen in texts for heard in texts if texts[seen] != texts[heard]]
    rejected = 0
    with TemporaryDirectory() as scratch:
        for seen, heard in pairs:
            sound = np.resize(recordings[heard].audio, len(recordings[seen].audio))
            write_video(dubbed := Path(scratch, "dubbed.mp4"), Recording(sound, recordings[seen].frames))
            if api.sync(model, dubbed).live:
                print(f"passed: {Path(seen).name} with the sound of {Path(heard).name}")
            else:
                rejected += 1
    print(f"dubbed clips rejected: {rejected} of {len(pairs)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
