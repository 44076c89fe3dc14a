"""The pretrained networks with default settings, beside plain scripts that run each network once.

Features: avlive does what the jobs decode_audio, track_faces and extract_features do for `neural-identity`, and writes
their four Parquet files. The plain script decodes the audio and every frame with PyAV, and writes nothing. It runs the
voice network once on Kaldi's filter bank of the whole clip. On every tenth frame, which is avlive's own rate, it finds
five landmarks with OpenCV's YuNet in the whole frame, aligns to ArcFace's template, and runs the face network once.
avlive also tracks and stores every frame's crops, decodes the video twice, and embeds two blurred faces a clip.

List: each clip of two thirds of the speakers is an enrolment and a probe, in all pairs, and the other speakers are the
background. avlive runs `api.evaluate`: it decodes, searches for duplicate recordings, embeds, fits, enrols, tunes a
threshold, scores and computes the metrics. The plain script decodes and embeds each file once, subtracts the
background's mean, and takes the cosines with NumPy. avlive embeds only the speech, so the ratio follows its share.

Both sides load their networks within the timing, and import their libraries before it.
"""

import csv
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from itertools import islice, permutations
from pathlib import Path

import av
import cv2
import kaldi_native_fbank
import numpy as np
import onnxruntime
from measuring import Row, relative, timed

from avlive import api
from avlive.core.arrays import Array, Floats, Pixels
from avlive.core.cache import clear_cache
from avlive.corpora.clip import Clip, by_speaker
from avlive.evaluation.metrics import eer
from avlive.experiment.decoding import decode_clips
from avlive.experiment.extracting import extract_layer
from avlive.experiment.layers import Features, Layer, Probe, Sharing
from avlive.experiment.tracking import track_clips
from avlive.features.audio.voice_embedding import SAMPLE_SCALES, VoiceEmbedding, VoiceNetwork
from avlive.features.face.face_embedding import FRAMES_A_FACE, USUAL_SIDE, FaceEmbedding, FaceNetwork
from avlive.features.front_end import FrontEnd
from avlive.features.sample import AUDIO, TRACK
from avlive.features.track import CROPS
from avlive.io.records import Records, write_records
from avlive.media.recording import SAMPLE_RATE
from avlive.models.cohort import l2_normalise
from avlive.study.config import Networks

VOICE, FACE = "voice-embedding", "face-embedding"
TEST_NETWORKS = {
    "voice": ("campplus.onnx", {}),
    "face": ("mobilefacenet.onnx", {"mean": 127.5, "std": 128.0}),
    "detector": ("yunet.onnx", {}),
}
"""The file names that `--networks` expects, with each network's input conventions."""
ARCFACE_LANDMARKS = np.array([[38.29, 51.70], [73.53, 51.50], [56.03, 71.74], [41.55, 92.37], [70.73, 92.20]])
MIN_COSINE = 0.8
"""The median cosine between avlive's embeddings and the plain script's. The VAD and the alignment lower it."""
MAX_EER_RATIO, MAX_EER_EXCESS_PCT = 1.25, 0.5


def get_network_settings(directory: Path) -> dict[str, dict[str, object]]:
    """The config's `networks` for a directory with the `TEST_NETWORKS`."""
    return {role: {"file": str(directory.resolve() / name), **own} for role, (name, own) in TEST_NETWORKS.items()}


def measure_rows(networks: Networks, clips: Sequence[Clip], scratch: Path, *, every: int) -> Iterator[Row]:
    """The features are timed on every ``every``th clip, and the list on all."""
    scratch.mkdir(parents=True, exist_ok=True)
    features = ("The features of `neural-identity`, files to Parquet", _measure_features, clips[::every])
    trial_list = ("`neural-voice` on a list, audio files to scores", _measure_list, clips)
    for (work, measure, used_clips), roles in ((features, TEST_NETWORKS), (trial_list, ["voice"])):
        try:
            for role in roles:
                getattr(networks, role).path()
        except api.InputError as error:
            yield Row(work, "not measured", "", "", str(error))
        else:
            yield measure(work, networks, used_clips, scratch)


def _measure_features(work: str, networks: Networks, clips: Sequence[Clip], scratch: Path) -> Row:
    def embed_plainly() -> Iterator[tuple[Floats, Floats]]:
        voice, face = PlainVoice(networks.voice), PlainFace(networks.face, networks.detector.path())
        yield from ((voice.embed_clip(clip), face.embed_clip(clip)) for clip in clips)

    _write_features(networks, clips[:1], scratch), next(embed_plainly())
    run_own = partial(_write_features, networks, clips, scratch)
    own_s, features, plain_s, plain = _time_between_halves(run_own, embed_plainly(), len(clips))
    cosines = []
    for name, key, expected in zip((VOICE, FACE), ("embedding", "embeddings"), zip(*plain, strict=True), strict=True):
        own = [np.atleast_2d(features.read(name, Probe.live(clip))[key]).mean(axis=0) for clip in clips]
        cosines.append(np.median(np.vecdot(l2_normalise(np.array(own)), l2_normalise(np.array(expected)))))
    row = relative(f"{work}, {len(clips)} clips", own_s, "decoding and one pass of each network", plain_s)
    check = "median cosine {:.2f} of voices, {:.2f} of faces".format(*cosines)
    return row._replace(check=check, agrees=bool(min(cosines) > MIN_COSINE))


def _write_features(networks: Networks, clips: Sequence[Clip], scratch: Path) -> Features:
    clear_cache()
    extractors = {VOICE: VoiceEmbedding(**vars(networks.voice)), FACE: FaceEmbedding(**vars(networks.face))}
    front_end, sharing = FrontEnd(extractors=extractors), Sharing({VOICE: ("audio",), FACE: ("video",)})
    features = Features(lambda layer: Records(scratch / f"{layer.feature}.parquet"), sharing)
    write_records(scratch / f"{AUDIO}.parquet", decode_clips(clips))
    write_records(scratch / f"{TRACK}.parquet", track_clips(clips, front_end), packed=CROPS)
    for name in extractors:
        records = extract_layer(Layer(name), list(map(Probe.live, clips)), features, front_end)
        write_records(scratch / f"{name}.parquet", records)
    return features


def _measure_list(work: str, networks: Networks, clips: Sequence[Clip], scratch: Path) -> Row:
    background_speakers = list(by_speaker(clips))[2::3]
    is_background = np.array([clip.speaker in background_speakers for clip in clips])
    pairs, is_target = _write_list(clips, np.flatnonzero(~is_background), scratch)
    corpus = {"layout": "manifest", "path": scratch / "manifest.csv", "trials": scratch / "trials.txt"}

    def run_own() -> float:
        clear_cache()
        cells = api.evaluate("neural-voice", corpus, config={"networks": networks.model_dump()})
        return float(cells["eer_pct"].iloc[0])

    def embed_plainly() -> Iterator[Floats]:
        yield from map(PlainVoice(networks.voice).embed_clip, clips)

    def score_plainly() -> Floats:
        embeddings = l2_normalise(np.array(plain))
        embeddings = l2_normalise(embeddings - embeddings[is_background].mean(axis=0))
        return (embeddings @ embeddings.T)[*pairs.T]

    import_module("pandas"), VoiceEmbedding(**vars(networks.voice)).extract(decode_audio(clips[0]))
    own_s, own_eer, embedding_s, plain = _time_between_halves(run_own, embed_plainly(), len(clips))
    scoring_s, scores = timed(score_plainly, repeats=1)
    plain_eer = 100 * eer(targets=scores[is_target], negatives=scores[~is_target])
    size = f"{(~is_background).sum()} enrolments and as many probes, {is_background.sum()} background clips"
    row = relative(f"{work}: {size}", own_s, "an ONNX Runtime loop and NumPy cosines", embedding_s + scoring_s)
    check = f"EER {own_eer:.1f}%, and {plain_eer:.1f}% for the loop"
    return row._replace(check=check, agrees=own_eer < MAX_EER_RATIO * plain_eer + MAX_EER_EXCESS_PCT)


def _time_between_halves[Own, Plain](
    run_own: Callable[[], Own], plain: Iterator[Plain], clip_count: int
) -> tuple[float, Own, float, list[Plain]]:
    """Each side's CPU seconds and result. Half of ``plain`` runs first, so that a drift in machine speed cancels."""
    first_s, first = timed(lambda: list(islice(plain, clip_count // 2)), repeats=1)
    own_s, own = timed(run_own, repeats=1)
    second_s, second = timed(lambda: list(plain), repeats=1)
    return own_s, own, first_s + second_s, first + second


def _write_list(clips: Sequence[Clip], listed: Array, scratch: Path) -> tuple[Array, Array]:
    """Write a manifest without video and its list. Return each trial's two clip indices, and whether it is a target."""
    with (scratch / "manifest.csv").open("w", newline="") as file:
        rows = ((clip.clip, clip.audio or clip.video, clip.speaker, clip.sex, clip.session) for clip in clips)
        csv.writer(file).writerows([("clip", "audio", "speaker", "sex", "session"), *rows])
    pairs = list(permutations(listed.tolist(), 2))
    is_target = [clips[enrolled].speaker == clips[probe].speaker for enrolled, probe in pairs]
    lines = (f"{label:d} {clips[a].clip} {clips[b].clip}\n" for label, (a, b) in zip(is_target, pairs, strict=True))
    (scratch / "trials.txt").write_text("".join(lines))
    return np.array(pairs), np.array(is_target)


def decode_audio(clip: Clip) -> Floats:
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    with av.open(clip.audio or clip.video) as container:
        blocks = [block for frame in (*container.decode(audio=0), None) for block in resampler.resample(frame)]
    return np.concatenate([block.to_ndarray()[0] for block in blocks])


def open_session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


class PlainVoice:
    def __init__(self, network: VoiceNetwork) -> None:
        self._session, self._scale = open_session(network.path()), network.sample_scale or SAMPLE_SCALES[network.window]
        self._options = kaldi_native_fbank.FbankOptions()
        self._options.frame_opts.dither, self._options.frame_opts.window_type = 0, network.window
        self._options.mel_opts.num_bins = network.bands

    def embed_clip(self, clip: Clip) -> Floats:
        kaldi = kaldi_native_fbank.OnlineFbank(self._options)
        kaldi.accept_waveform(SAMPLE_RATE, (self._scale * decode_audio(clip)).tolist())
        frames = np.array([kaldi.get_frame(index) for index in range(kaldi.num_frames_ready)], np.float32)
        return self._session.run(None, {self._session.get_inputs()[0].name: (frames - frames.mean(axis=0))[None]})[0][0]


class PlainFace:
    def __init__(self, network: FaceNetwork, detector: Path) -> None:
        self._network, self._session = network, open_session(network.path())
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)  # OpenCV 5 warns of its default device
        self._detector = cv2.FaceDetectorYN.create(str(detector), "", (320, 320), 0.6)

    def embed_clip(self, clip: Clip) -> Floats:
        """The mean embedding of the faces that were detected."""
        with av.open(clip.video) as container:
            container.streams.video[0].codec_context.thread_count = 1
            sampled = islice(container.decode(video=0), FRAMES_A_FACE // 2, None, FRAMES_A_FACE)
            faces = [face for frame in sampled for face in self._align_face(frame.to_ndarray(format="bgr24"))]
        network, (expected,) = self._network, self._session.get_inputs()
        pixels = (
            np.array(faces, np.float32)[..., :: -1 if network.colours == "rgb" else 1] - network.mean
        ) / network.std
        batch_size = expected.shape[0] if isinstance(expected.shape[0], int) else len(faces)
        batches = np.resize(
            pixels.transpose(0, 3, 1, 2), (-(-len(faces) // batch_size), batch_size, 3, *pixels.shape[1:3])
        )
        return np.concatenate([self._session.run(None, {expected.name: batch})[0] for batch in batches]).mean(axis=0)

    def _align_face(self, frame: Pixels) -> Iterator[Pixels]:
        self._detector.setInputSize(frame.shape[1::-1])
        if (faces := self._detector.detect(frame)[1]) is not None:
            matrix, _ = cv2.estimateAffinePartial2D(faces[0, 4:14].reshape(5, 2), ARCFACE_LANDMARKS, method=cv2.LMEDS)
            yield cv2.warpAffine(frame, matrix, (USUAL_SIDE, USUAL_SIDE))
