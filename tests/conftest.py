import os
from pathlib import Path

import pytest

# Tests run side by side, so each keeps to one thread.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")

REPOSITORY = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def real_data():
    """The folder of real recordings, which cannot be shipped. Tests that ask for it are skipped without it."""
    folder = Path(os.environ.get("AVLIVE_DATA", REPOSITORY.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real recordings: set AVLIVE_DATA")
    return folder
