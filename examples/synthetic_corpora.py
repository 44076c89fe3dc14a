"""Write the synthetic recordings that the manual uses into the current directory.

recordings/  videos of eight people, with a manifest
new/         videos of two more people, to enrol and verify
voices/      audio of eight other people, with a manifest that has the extra column `device`
"""

from pathlib import Path

from scipy.io import wavfile

from avlive.corpora.demo.cast import Demo
from avlive.corpora.demo.filming import demo_recording
from avlive.io.tabular import write_table
from avlive.media.recording import SAMPLE_RATE
from avlive.media.write import write_video

NAMES = {
    "recordings": dict(f01="eve", f02="gina", f03="ivy", f04="joy", m01="ben", m02="dan", m03="finn", m04="hal"),
    "new": dict(f05="ada", f06="cleo"),
    "voices": dict(f07="kim", f08="lea", f09="mia", f10="noor", m07="omar", m08="paul", m09="raj", m10="sam"),
}
DEMO = Demo(speakers=20, clips_per_session=(2, 2, 2))


def write_clips(directory, suffix):
    """Write `<directory>/<name>/<session>-<take><suffix>` for each clip, and return their manifest rows."""
    rows = []
    for clip in DEMO.clips(directory, list(NAMES[directory])):
        name, recording = NAMES[directory][clip.speaker], demo_recording(DEMO, clip)
        path = f"{name}/{clip.clip.partition('-')[2]}{suffix}"
        if suffix == ".wav":
            Path(directory, name).mkdir(parents=True, exist_ok=True)
            wavfile.write(Path(directory, path), SAMPLE_RATE, recording.audio)
        else:
            write_video(Path(directory, path), recording)
        rows.append((path, name, clip.sex, clip.session))
    print(f"Wrote {len(rows)} clips in {directory}/")
    return rows


write_table("recordings/manifest.csv", ["video", "speaker", "sex", "session"], write_clips("recordings", ".mp4"))
write_clips("new", ".mp4")
voice_rows = [(*row, ("phone", "laptop")[index % 2]) for index, row in enumerate(write_clips("voices", ".wav"))]
write_table("voices/manifest.csv", ["audio", "speaker", "sex", "session", "device"], voice_rows)
