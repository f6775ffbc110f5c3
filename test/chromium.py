"""The machine's own Chromium, for the tests and the benchmark of the pages."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

PROGRAM = shutil.which(os.environ.get("SKILLFIT_CHROMIUM", "chromium"))


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=PROGRAM, args=["--disable-gpu", "--disable-quic"]
        )
