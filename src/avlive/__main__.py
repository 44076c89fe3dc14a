"""``python -m avlive`` is the command ``avlive``."""

import sys

from avlive.cli.main import main

sys.exit(main())
