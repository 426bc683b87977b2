"""`python -m pytest_indiceval.cli`, for when `indiceval` is not on the path."""

import sys

from pytest_indiceval.cli import main

if __name__ == "__main__":
    sys.exit(main())
