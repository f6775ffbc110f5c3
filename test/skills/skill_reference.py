"""Where the files that cannot be committed are, if they are anywhere."""

import os
from pathlib import Path

import pytest


def reference_folder(name):
    root = os.environ.get("SKILLFIT_SKILL_REFERENCE")
    if not root:
        pytest.skip("SKILLFIT_SKILL_REFERENCE is not set, so R's results are not available")
    return Path(root) / name
