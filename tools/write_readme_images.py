"""Writes the README's images from a finished demo: python tools/write_readme_images.py results/demo

It needs `chromium` on PATH.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

IMAGE_DIRECTORY = Path(__file__).parents[1] / "docs" / "images"
PALETTE_SIZE = 64


def save_with_palette(source: Path, name: str) -> None:
    image = Image.open(source).convert("RGB").quantize(PALETTE_SIZE, Image.Quantize.FASTOCTREE)
    image.save(IMAGE_DIRECTORY / name, optimize=True)


if __name__ == "__main__":
    results = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as directory:
        screenshot = Path(directory, "report.png")
        options = ["--headless", "--no-sandbox", "--hide-scrollbars", "--window-size=1280,900"]
        report_uri = (results / "report.html").as_uri()
        subprocess.run(["chromium", *options, f"--screenshot={screenshot}", report_uri], check=True)
        save_with_palette(screenshot, "demo-report.png")
    save_with_palette(results / "figures" / "det-liu-huang.png", "demo-det.png")
