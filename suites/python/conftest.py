import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

pytest_plugins = ["pytester"]

HEAD = """\
import assay
import numpy as np

def right_softmax(x, y):
    e = np.exp(x - x.max(axis=1, keepdims=True))
    y[:] = e / e.sum(axis=1, keepdims=True)
"""


@pytest.fixture
def root():
    return Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write():
    """Writes a Python file that starts with the imports and with right_softmax()."""

    def write(name, source):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(HEAD + textwrap.dedent(source))
        return path

    return write


@pytest.fixture
def python():
    def python(*words):
        return subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True, check=False)

    return python


@pytest.fixture
def command(python):
    return lambda *words: python("-m", "assay", *words)


def pytest_terminal_summary(terminalreporter):
    """The lines that ci/test adds up."""
    stats = terminalreporter.stats
    for report in stats.get("skipped", []):
        terminalreporter.write_line(f"skip {report.nodeid}: {report.longrepr[2]}")
    passed, failed, errors, skipped = (len(stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped"))
    terminalreporter.write_line(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
