"""Write the manifests that the configs in this directory read, from the recordings in AVLIVE_DATA."""

import os
import sys
from pathlib import Path

import soundfile

from avlive.io.tabular import write_table

OUTPUT_DIRECTORY = Path(__file__).parent / "manifests"
DUPLICATE = "id10001/7w0IBEWc9Qw/00005.mp4"
"""It repeats the audio of 00001.mp4, and a manifest may not list a recording twice."""
NORMALISED_RMS = 0.03
Row = dict[str, str | Path]


def write_normalised(file: Path) -> Path:
    """A copy of an audio file with an RMS level of `NORMALISED_RMS`."""
    audio, sample_rate = soundfile.read(file)
    (path := OUTPUT_DIRECTORY / "equal-loudness" / file.parent.name / file.name).parent.mkdir(
        parents=True, exist_ok=True
    )
    soundfile.write(path, audio * NORMALISED_RMS / audio.std(), sample_rate, "PCM_24")
    return path


def list_rows(data_directory: Path) -> dict[str, list[Row]]:
    """The rows of each manifest, by its name."""

    def find_files(pattern: str) -> list[Path]:
        return sorted(data_directory.glob(pattern)) or sys.exit(
            f"AVLIVE_DATA is {data_directory}, which has no {pattern}"
        )

    def label_paired(file: Path) -> Row:
        return {"speaker": file.parent.name, "attack": "" if file.stem == "real" else file.stem}

    wild: list[Row] = [{"video": file} for file in find_files("wild/*.mp4")]
    voxceleb: list[Row] = [{"video": file} for file in find_files("voxceleb/*/*/*.mp4") if not file.match(DUPLICATE)]
    neural_fakes: list[Row] = [
        {"video": file, "attack": file.parent.name} for file in find_files("neural-fakes/*/*.mp4")
    ]
    self_driven, redubbed = (
        [{"video": file} | label_paired(file) for file in find_files(f"paired-faces/{name}/*/*.mp4")]
        for name in ("self-driven", "redubbed")
    )
    voices = find_files("paired-voices/*/real.mp4") + find_files("paired-voices/*/*.m4a")
    talks = [
        {"video": file.with_name("real.mp4"), "audio": "" if file.stem == "real" else file} | label_paired(file)
        for file in voices
    ]
    replays = {file: "" if file.parent.name == "live" else "real-replay" for file in find_files("replays/*/*.flac")}
    return {
        "neural-fakes": wild + neural_fakes,
        "talks": talks,
        "paired": self_driven + talks,  # the real clips of redubbed/ are dubs
        "paired-faces": redubbed + self_driven,
        "unseen-faces": wild + voxceleb + neural_fakes,
        "replays": [{"audio": file, "attack": attack} for file, attack in replays.items()],
        "equal-loudness": [{"audio": write_normalised(file), "attack": attack} for file, attack in replays.items()],
    }


if __name__ == "__main__":
    if not os.environ.get("AVLIVE_DATA"):
        sys.exit("set AVLIVE_DATA to the directory of the recordings")
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    for name, rows in list_rows(Path(os.environ["AVLIVE_DATA"]).resolve()).items():
        header = list(dict.fromkeys(column for row in rows for column in row))
        write_table(OUTPUT_DIRECTORY / f"{name}.csv", header, [[row.get(key, "") for key in header] for row in rows])
