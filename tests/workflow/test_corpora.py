"""Whole runs on each kind of corpus."""

from pathlib import Path

import pytest
import soundfile
from miniature_corpora import LAYOUTS, build
from workflow_runner import Workflow

from avlive.corpora.demo.cast import Demo
from avlive.corpora.demo.filming import demo_recording, generate_speaker
from avlive.corpora.manifest import write_manifest

QUICK = {"noise": {"snr_db": []}, "tables": []}
ODD_NAMES = {"f01": "<b>x</b>", "f02": "=1+1", "m01": "a_b&c {x}", "m02": "007"}


@pytest.mark.parametrize(
    "layout",
    [name if name in ("manifest", "vidtimit") else pytest.param(name, marks=pytest.mark.slow) for name in LAYOUTS],
)
def test_each_layout_runs_from_its_official_form_to_a_cell(tmp_path, layout):
    build(layout, tmp_path / "corpus")
    before = {file: file.stat().st_mtime_ns for file in (tmp_path / "corpus").rglob("*")}
    corpus = {"name": "mini", "layout": layout, "path": str(tmp_path / "corpus")}
    study = Workflow(
        tmp_path / "study", QUICK | {"corpora": [corpus], "own_tables": [{"name": "t", "systems": ["concat"]}]}
    )
    study.run("results/mini/cells.csv")
    (cell,) = study.cells("mini").values()
    assert (cell["n_speakers"], cell["n_failed_target"], cell["valid"]) == ("4", "0", "True")
    assert float(cell["eer_pct"]) < 40
    assert before == {file: file.stat().st_mtime_ns for file in (tmp_path / "corpus").rglob("*")}


def test_unusable_clips_are_listed_and_counted_and_too_many_stop_the_study(tmp_path):
    demo = Demo(speakers=4, clips_per_session=(2, 1, 2), seconds=1.2)
    for speaker in ODD_NAMES:
        generate_speaker(demo, speaker, tmp_path)
    clips = {clip.clip: clip._replace(speaker=ODD_NAMES[clip.speaker]) for clip in demo.clips(tmp_path)}
    write_manifest(tmp_path / "manifest.csv", clips.values())
    Path(clips["f01-3-1"].video).write_bytes(b"")
    Path(clips["m02-1-1"].video).write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")
    corpus = {"name": "mine", "layout": "manifest", "path": "manifest.csv"}
    study = Workflow(tmp_path, QUICK | {"corpora": [corpus], "own_tables": [{"name": "t", "systems": ["mfcc"]}]})

    study.run()
    reasons = {(row["clip"], row["speaker"]): row["reason"] for row in study.table("mine/failures.csv")}
    assert reasons.keys() == {("f01-3-1", "<b>x</b>"), ("m02-1-1", "007")}
    assert "empty" in reasons["f01-3-1", "<b>x</b>"]
    assert "LFS" in reasons["m02-1-1", "007"]
    (cell,) = study.cells("mine").values()
    assert (cell["n_target"], cell["n_failed_target"], float(cell["fta_pct"])) == ("8", "1", 12.5)
    assert float(cell["frr_pct"]) >= 12.5
    page = (tmp_path / "results/mine/report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert "<b>x</b>" not in page

    study.config["max_failed_share"] = 0.05
    stopped = study.attempt()
    assert stopped.returncode
    assert "the audio of 2 of 20 clips cannot be used" in stopped.stdout


def test_a_bad_config_or_manifest_stops_before_any_job(tmp_path):
    (tmp_path / "manifest.csv").write_text("video,speaker\na.mp4,ada\nb.mp4,\n")
    for config, messages in [
        ({"noise": {"snr": [3]}}, ["noise.snr: unknown key"]),
        ({"corpora": [{"name": "a", "layout": "grid", "path": "absent"}]}, ["absent: no such folder"]),
        ({"corpora": [{"name": "a", "layout": "manifest", "path": "manifest.csv"}]}, ["row 2", "row 3: No such file"]),
    ]:
        stopped = Workflow(tmp_path, config).attempt()
        assert stopped.returncode
        assert all(message in stopped.stdout for message in messages)
        assert "Traceback" not in stopped.stdout and "skipped" not in stopped.stdout
        assert not (tmp_path / "results").exists()


def test_sound_alone_runs_the_voice_systems_text_dependently_and_says_what_it_skipped(tmp_path):
    demo = Demo(speakers=4, clips_per_session=(1,) * 4, seconds=1.2)
    clips = [clip._replace(video="", audio=str(tmp_path / f"{clip.clip}.wav")) for clip in demo.clips(tmp_path)]
    for clip in clips:
        soundfile.write(clip.audio, demo_recording(demo, clip).audio, 16000)
    write_manifest(tmp_path / "manifest.csv", clips)
    corpus = {"name": "voices", "layout": "manifest", "path": "manifest.csv", "text_dependent": True}
    study = Workflow(tmp_path, QUICK | {"corpora": [corpus], "tables": ["liu-huang"]})
    done = study.attempt("results/voices/cells.csv")
    assert done.returncode == 0, done.stdout[-3000:]
    assert "The corpus has sound only" in done.stdout
    counts = {system: (row["n_target"], row["n_negative"]) for (_, system, *_), row in study.cells("voices").items()}
    assert counts == {"mfcc": ("8", "8"), "voice-hmm": ("8", "8")}
