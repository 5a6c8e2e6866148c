"""``python -m bnet`` is the ``bnet`` command."""

import sys

from bnet.cli import main

if __name__ == "__main__":
    sys.exit(main())
