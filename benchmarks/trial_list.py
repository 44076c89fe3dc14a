"""A trial list of VoxCeleb1-E's size, from cached features: python benchmarks/trial_list.py [SHARE] [OPTIONS]

The corpus has VoxCeleb's layout, with empty files. Seeded records replace the outputs of the jobs that decode and
embed, and only the background clips have audio, which is synthetic. The other jobs up to the cell's metrics are the
workflow's own scripts, each in a process of its own. --all-jobs adds the search for copies, the report and the score
files, which depend on no system.

`neural-voice` has its default settings. The loop's time is that of reading the features and the list, and of scoring.
It is given the background model and writes nothing. The jobs also read the manifest, make the protocol, and write.

`robust-voice` takes hours on this list, so `RobustVoiceStandIn` measures its memory. With --full-extraction every clip
has audio and `robust-voice` itself runs, which is for a small SHARE.
"""

import argparse
import json
import os
import pickle
import runpy
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from measuring import HEADER, Row, faster, print_table, run, timed

from avlive.core.arrays import Array, Arrays, unnest
from avlive.core.cache import MAX_CACHE_BYTES, get_or_compute
from avlive.core.seeds import rng_for
from avlive.corpora.clip import Clip
from avlive.evaluation.trials import Cell
from avlive.experiment.layers import Layer
from avlive.features.audio.sound_print import ANCHORS, STRIDE
from avlive.features.sample import AUDIO, Sample
from avlive.io.linked_arrays import LinkedArrays
from avlive.io.records import Record, Records, write_records
from avlive.io.storage import read_columns
from avlive.io.tabular import write_table
from avlive.media.recording import SAMPLE_RATE
from avlive.study.paths import ResultPaths
from avlive.systems.base import Scores, Speaker
from avlive.systems.identity.neural_voice import EMBEDDING, NeuralVoice
from avlive.systems.identity.robust_voice import RobustVoice

TRIALS, CLIPS, SPEAKERS = 580_000, 145_000, 1251
UNLISTED_SPEAKERS, UNLISTED_CLIPS = 80, 400
"""The list does not name these, so they are the background, and tune the threshold."""
EMBEDDING_SIZE, PITCH_BINS, PRINT_SECONDS, AUDIO_SECONDS = 192, 64, 1, 0.3
NEURAL, ROBUST, STAND_IN = "neural-voice", "robust-voice", "robust-voice-stand-in"
PATHS = ResultPaths("results", "vox")
REPLACED_RULES = ("fetch_network", "decode_audio", "extract_features")
TRAINING_RULES = ("train_model", "enroll_speakers", "calibrate_scores")
SCRIPTS = Path(__file__).resolve().parents[1] / "workflow" / "scripts"
MAX_JOB_MB, MAX_ROBUST_JOB_MB = 2000, 4000
TOLERANCE, MAX_TIES = 1e-6, 20
"""Where two of the cohort are equally near to an enrolment, rounding decides which is left out."""


@dataclass(frozen=True)
class RobustVoiceStandIn(RobustVoice):
    """`robust-voice` for clips with audio. A clip without gets another clip's enrolment, which has the same size.

    Its first call fills the process's cache, as the audio and cepstra of a long list do.
    """

    def enrol(self, model: Arrays, speaker: Speaker) -> Arrays:
        if len(speaker.samples[0].audio) > 1:
            return super().enrol(model, speaker)
        if "_enrolment" not in vars(self):
            for index in range(MAX_CACHE_BYTES >> 20):
                get_or_compute(index, partial(np.ones, 1 << 20, np.uint8))
            vars(self)["_enrolment"] = super().enrol(model, Speaker([Sample({AUDIO: _synthesize(Clip("", ""))})]))
        return vars(self)["_enrolment"]

    def score(self, model: Arrays, claims: Sequence[Arrays], probe: Sample) -> Scores:
        if len(probe.audio) > 1:
            return super().score(model, claims, probe)
        measures = ("score", "snr_db", "speech_frames", "unfamiliar", "condition_shift")
        return dict.fromkeys(measures, float(probe.audio[0]))


def rows(scratch: Path, share: float = 1.0, *, full_extraction: bool = False, all_jobs: bool = False) -> Iterator[Row]:
    from avlive.workflow.loading import JOB_ENVIRONMENT

    def run_step(*arguments: str) -> tuple[Any, float]:
        environment = (f"{name}={value}" for name, value in JOB_ENVIRONMENT.items())
        usage = run("env", *environment, sys.executable, Path(__file__).resolve(), "--step", scratch, *arguments)
        return json.loads(usage.printed.splitlines()[-1]), usage.peak_mb

    def describe_peak(work: str, peaks_mb: dict[str, float], max_mb: int) -> Row:
        job = max(peaks_mb, key=peaks_mb.__getitem__)
        peak = f"{peaks_mb[job]:,.0f} MB, {job.split()[0]}"
        return Row(f"{size}: {work}", peak, "", "", f"at most {max_mb // 1000} GB", peaks_mb[job] <= max_mb)

    size, robust = (
        f"{round(share * TRIALS):,} trials over {round(share * CLIPS):,} clips",
        (STAND_IN, ROBUST)[full_extraction],
    )
    scratch.mkdir(parents=True, exist_ok=True)
    run_step("write_corpus", str(share))
    job_names, planning_mb = run_step("plan_study", robust, *["all"] * all_jobs)
    run_step("write_features", robust)
    if not all_jobs:
        job_names.remove("find_copies")
    jobs = {name: run_step("run_job", name) for name in job_names}

    loop = run_step("run_loop")[0]
    check = f"{loop['mismatches']} scores differ by over {TOLERANCE:g}, at most by {loop['max_error']:.0e}"
    agrees = loop["mismatches"] <= MAX_TIES and loop["max_error"] < 0.01
    for work, rules in {"the job score_trials": (), "the jobs from training to scoring": TRAINING_RULES}.items():
        seconds = sum(jobs[f"{rule} {NEURAL}"][0] for rule in (*rules, "score_trials"))
        row = faster(f"{size}, `{NEURAL}`: {work}, file to file", seconds, "a NumPy loop", loop["seconds"])
        yield row._replace(check=check, agrees=agrees)
    peaks_mb = {name: peak_mb for name, (_, peak_mb) in jobs.items()} | {"planning": planning_mb}
    robust_mb = {name: peaks_mb.pop(name) for name in job_names if name.endswith(robust)}
    yield describe_peak(f"the largest of {len(peaks_mb) - 1} jobs for `{NEURAL}`, and planning", peaks_mb, MAX_JOB_MB)
    method = f"on {AUDIO_SECONDS} s clips" if full_extraction else "with stand-in supervectors of the real size"
    yield describe_peak(f"the largest job of `{ROBUST}`, {method}", robust_mb, MAX_ROBUST_JOB_MB)


def write_corpus(share: str) -> None:
    """As in VoxCeleb1-E, each clip is enrolled for two targets and two impostors, drawn at random."""
    rng, clips, speakers = np.random.default_rng(0), round(float(share) * CLIPS), round(float(share) * SPEAKERS)
    unlisted = speakers + np.arange(UNLISTED_CLIPS) * UNLISTED_SPEAKERS // UNLISTED_CLIPS
    owner = np.r_[np.arange(clips) * speakers // clips, unlisted]
    names = [
        f"id{10_000 + who}/{row // (7 if row < clips else 2):011}/{row:05}.wav"
        for row, who in enumerate(owner.tolist())
    ]
    for directory in {name.rpartition("/")[0] for name in names}:
        Path("wav", directory).mkdir(parents=True)
    for name in names:
        os.mknod(f"wav/{name}")
    sexes = "".join(f"id{10_000 + who}\t{'fm'[who % 2]}\n" for who in range(owner[-1] + 1))
    Path("wav/vox1_meta.csv").write_text(f"VoxCeleb1 ID\tGender\n{sexes}")
    enrolled = np.arange(clips).repeat(TRIALS // CLIPS)
    first, after = owner.searchsorted(owner[enrolled]), owner.searchsorted(owner[enrolled], "right")
    same = first + (enrolled - first + rng.integers(1, after - first)) % (after - first)
    other = (after + rng.integers(clips - (after - first))) % clips
    pairs = zip(enrolled.tolist(), np.where(np.arange(len(enrolled)) % 2, other, same).tolist(), strict=True)
    Path("trials.txt").write_text("".join(f"{1 - n % 2} {names[a]} {names[b]}\n" for n, (a, b) in enumerate(pairs)))


def plan_study(robust: str, *targets: str) -> list[str]:
    """Plan the study as the workflow does, and return the jobs to run in a valid order."""
    from snakemake import api
    from snakemake.iocontainers import Snakemake
    from snakemake.settings import types as settings

    from avlive.workflow.loading import LOADED_STUDIES

    config = {
        "corpora": [{"name": "vox", "layout": "voxceleb", "path": "wav", "trials": "trials.txt"}],
        "systems": {STAND_IN: {"class": f"{Path(__file__).resolve()}:RobustVoiceStandIn"}},
        "noise": {"snr_db": []},
        "tables": [],
        "own_tables": [{"name": "list", "protocol": "given", "systems": [NEURAL]}],
    }
    targets, jobs = (*targets, PATHS.cell(Cell("given", NEURAL)), PATHS.scores(Cell("given", robust))), []
    with api.SnakemakeApi(settings.OutputSettings(enable_file_logging=False)) as snakemake:
        parsed = snakemake.workflow(
            settings.ResourceSettings(cores=1),
            settings.ConfigSettings(config),
            snakefile=SCRIPTS.parents[1] / "Snakefile",
        )
        parsed.dag(settings.DAGSettings(targets=set(targets)))
        parsed._workflow._prepare_dag(forceall=False, ignore_incomplete=True, lock_warn_only=True)
        parsed._workflow._build_dag()
        for job in (job for level in parsed._workflow.dag.toposorted() for job in level):
            if job.output and job.name not in REPLACED_RULES:
                jobs.append(name := f"{job.name} {job.wildcards.get('system', '')}".strip())
                arguments = job.input, job.output, job.params, job.wildcards, 1, job.resources, job.log
                Path(f"{name}.job").write_bytes(pickle.dumps(Snakemake(*arguments, {}, job.name, 0)))
    corpus = LOADED_STUDIES[-1].plan("vox")
    Path("clips.pickle").write_bytes(pickle.dumps((corpus.clips, corpus.batches, corpus.listed.clips())))
    return jobs


def write_features(robust: str) -> None:
    """The outputs of `REPLACED_RULES`, and of `find_copies` in case that is not run."""
    write_table(PATHS.copies, ["clip", "copy_of"], [])
    clips, batches, listed = pickle.loads(Path("clips.pickle").read_bytes())
    rng = np.random.default_rng(1)
    for batch, members in batches.items():
        prints = rng.integers(
            2**32, size=(len(members), 3 * ANCHORS + 100 * PRINT_SECONDS // STRIDE * (1 + 2 * STRIDE)), dtype=np.uint32
        )
        prints[:, : 3 * ANCHORS : 3], prints[:, 2 : 3 * ANCHORS : 3] = range(ANCHORS), 0b1111  # frames and weak bits
        has_audio = (robust == ROBUST or clip.clip not in listed for clip in members)
        audio = (
            _synthesize(clip) if is_real else rng.random(1, np.float32)
            for clip, is_real in zip(members, has_audio, strict=True)
        )
        rows = zip(members, audio, prints, strict=True)
        write_records(PATHS.stream("audio", batch), (Record(c.clip, {AUDIO: a, "print": p}) for c, a, p in rows))

    speakers = np.unique([clip.speaker for clip in clips], return_inverse=True)[1]
    voices = 0.3 + rng.standard_normal((speakers.max() + 1, EMBEDDING_SIZE), np.float32)
    columns = {
        "embedding": _normalise(voices[speakers] + 1.7 * rng.standard_normal((len(clips), EMBEDDING_SIZE), np.float32)),
        "seconds": rng.uniform(1, 12, len(clips)),
        "snr_db": rng.uniform(5, 30, len(clips)),
        "pitch": rng.standard_exponential((len(clips), PITCH_BINS), np.float32),
    }
    features = ({name: column[row, ...] for name, column in columns.items()} for row in range(len(clips)))
    write_records(PATHS.layer(Layer(EMBEDDING)), map(Record, (clip.clip for clip in clips), features, strict=True))


def _synthesize(clip: Clip) -> Array:
    """Noise, and then a sawtooth at about the speaker's pitch."""
    rng, times = rng_for(clip.clip), np.arange(round(AUDIO_SECONDS * SAMPLE_RATE)) / SAMPLE_RATE
    pitch_hz = rng_for(clip.speaker).uniform(90, 250) * rng.uniform(0.98, 1.02)
    voice = (times * pitch_hz % 1 - 0.5) * (times > AUDIO_SECONDS / 3)
    return (voice + rng.normal(0, rng.uniform(0.003, 0.03), len(times))).astype(np.float32)


def _normalise(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def run_job(name: str) -> float:
    """CPU seconds, less those of starting Python and importing avlive, which a study pays once."""
    snakemake = pickle.loads(Path(f"{name}.job").read_bytes())  # as a job is handed to its process
    return timed(lambda: runpy.run_path(str(SCRIPTS / f"{snakemake.rule}.py"), {"snakemake": snakemake}), repeats=1)[0]


def run_loop() -> dict[str, float]:
    """The same scores from a plain loop, which is given the background model and avlive's reader of embeddings."""
    system = NeuralVoice()
    model = unnest("main/model", LinkedArrays(PATHS.model("given", NEURAL)))
    start = time.process_time()
    records = Records(PATHS.layer(Layer(EMBEDDING)))
    clips = list(records.failures)
    features, row_of = records.stacked(clips), {f"{clip}.wav": row for row, clip in enumerate(clips)}
    pairs = [(row_of[a], row_of[b]) for _, a, b in map(str.split, Path("trials.txt").read_text().splitlines())]
    reading = time.process_time() - start
    scoring, scores = timed(lambda: _score_pair_by_pair(system, model, features, pairs), repeats=1)

    table = read_columns(PATHS.scores(Cell("given", NEURAL)))
    expected = dict(zip(((clips[a], clips[b]) for a, b in pairs), scores, strict=True))
    errors = table["raw"] - [expected[pair] for pair in zip(table["enrolment"], table["probe"], strict=True)]
    mismatches = int((np.abs(errors) > TOLERANCE).sum() + abs(len(errors) - len(pairs)))
    return {
        "seconds": reading + scoring,
        "reading": reading,
        "mismatches": mismatches,
        "max_error": float(np.abs(errors).max()),
    }


def _score_pair_by_pair(system: NeuralVoice, model: Arrays, features: Arrays, pairs: list[tuple[int, int]]) -> Array:
    """Whatever depends on one clip alone is computed beforehand, for all clips at once."""
    voices, pitches = _normalise(features["embedding"] - model["means"][0]), _normalise(np.sqrt(features["pitch"]))
    cosines = voices @ _normalise(model["cohort/embedding"][:, 0]).T
    other_count = cosines.shape[1] - 1
    weights = np.clip(system.cohort_share * other_count - np.arange(other_count), 0, 1)[::-1]
    weights /= weights.sum()
    nearest, enrolled_side = cosines.argmax(axis=1), np.sort(cosines)[:, :-1] @ weights
    kept = (features["seconds"].clip(*system.speech_seconds) / system.speech_seconds[1]) ** system.length_exponent
    kept *= np.interp(features["snr_db"], system.uncopied_snrs_db, (system.uncopied_share, 1))
    scales, scores = (1 - system.pitch_weight) / kept, np.empty(len(pairs))
    for trial, (a, b) in enumerate(pairs):
        offset = (enrolled_side[a] + np.sort(np.delete(cosines[b], nearest[a])) @ weights) / 2
        hellinger = (1 - pitches[a] @ pitches[b]) ** 0.5
        scores[trial] = (
            scales[b] * (voices[a] @ voices[b] - system.cohort_weight * offset) - system.pitch_weight * hellinger
        )
    return scores


if __name__ == "__main__":
    if sys.argv[1:2] == ["--step"]:
        os.chdir(sys.argv[2])
        print(json.dumps(globals()[sys.argv[3]](*sys.argv[4:])))
    else:
        parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
        parser.add_argument("share", type=float, nargs="?", default=1.0, help="of VoxCeleb1-E's size")
        parser.add_argument("--full-extraction", action="store_true")
        parser.add_argument("--all-jobs", action="store_true")
        with TemporaryDirectory() as directory:
            print_table(HEADER, (row.cells() for row in rows(Path(directory), **vars(parser.parse_args()))))
