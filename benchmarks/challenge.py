"""The spoken challenge on one GRID talker and on joined digits, at the built-in thresholds.

    python benchmarks/challenge.py MODEL GRID_TALKER_FOLDER DIGITS_FOLDER FAKES_FOLDER

The digits are the Free Spoken Digit Dataset's. `wordsplice` fakes that FAKES_FOLDER lacks are written there.
"""

import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from avlive import api
from avlive.attacks.reused import Reused
from avlive.attacks.wordsplice import Wordsplice
from avlive.corpora.layouts import list_clips
from avlive.evaluation.metrics import eer
from avlive.features.audio.noise import mix, white
from avlive.features.audio.recognition.recogniser import Recogniser
from avlive.features.sample import Sample
from avlive.media.read import read_audio, read_sound
from avlive.systems.challenge.spoken_prompt import Challenge

rng = np.random.default_rng(1)


def llr(audio, prompt):
    return Challenge().score({}, [], Sample({"recogniser": Recogniser().extract(audio, prompt)}))["score"]


def show(name, accepted):
    print(f"{name}: {np.sum(accepted)} of {len(accepted)} accepted", flush=True)


def sentences(clips):
    sounds = {clip: read_audio(clip.video) for clip in clips}
    show("right prompt", [llr(sound, clip.words) >= 0 for clip, sound in sounds.items()])
    noisy = {clip: mix(sound, white(len(sound), rng), snr_db=10) for clip, sound in sounds.items()}
    show("right prompt at 10 dB", [llr(sound, clip.words) >= 0 for clip, sound in noisy.items()])
    for attack in (Reused(), Reused(shared_below=1)):
        show(attack, [llr(sounds[clip], attack.stage(clip, clips, rng).prompt) >= 0 for clip in clips * 5])


def digits(folder):
    pause, right, wrong = np.zeros(1600, np.float32), [], []
    for speaker in sorted({file.name.split("_")[1] for file in folder.glob("*.wav")}) * 20:
        said, *others = rng.integers(10, size=(4, 6))
        takes = [read_sound(rng.choice(sorted(folder.glob(f"{digit}_{speaker}_*.wav")))) for digit in said]
        audio = np.concatenate([pause, *(part for take in takes for part in (take, pause))])
        right.append(llr(audio, str(said)))
        wrong += [llr(audio, str(other)) for other in others]
    print(f"six digits: EER {100 * eer(targets=np.array(right), negatives=np.array(wrong)):.1f}%")
    show("right digits", np.array(right) >= 0)
    show("wrong digits", np.array(wrong) >= 0)


def whole_system(model, clips, folder):
    """Every other clip and fake is judged. The rest took part in setting the weights of `joins`."""
    fakes = {}
    for clip in clips:
        held, fake = [clip, *Wordsplice().sources(clip, [], clips)], folder / f"{Path(clip.video).stem}.mp4"
        with suppress(api.UnusableClip):
            if not fake.exists():
                api.attack("wordsplice", [own.video for own in held], fake, words=[own.words for own in held])
            fakes[fake] = clip.words
    with TemporaryDirectory() as store:
        api.enrol(model, store, "talker", [clip.video for clip in clips[::16]])
        show("live, no prompt", [api.verify(model, store, "talker", clip.video).accept for clip in clips[1::2]])
        started = time.process_time()
        live = [api.verify(model, store, "talker", clip.video, prompt=clip.words) for clip in clips[1::2]]
        print(f"verify with a prompt: {(time.process_time() - started) / len(live):.2f} CPU s a clip")
        spliced = [api.verify(model, store, "talker", fake, prompt=fakes[fake]) for fake in list(fakes)[1::2]]
    for name, verdicts in {"live": live, "wordsplice": spliced}.items():
        show(name, [verdict.accept for verdict in verdicts])
        print(*sorted({verdict.reason for verdict in verdicts}), sep="\n")
    scores = [np.array([verdict.score for verdict in verdicts]) for verdicts in (live, spliced)]
    print(f"wordsplice: EER {100 * eer(targets=scores[0], negatives=scores[1]):.1f}%")


if __name__ == "__main__":
    model_file, talker, digit_folder, fake_folder = map(Path, sys.argv[1:])
    grid = list_clips("grid", talker)
    whole_system(api.load_model(model_file), grid, fake_folder)
    sentences(grid)
    digits(digit_folder)
