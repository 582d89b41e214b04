"""pip installs the committed source into a fresh environment, which then needs nothing of the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def run(*words):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    done = subprocess.run([*map(str, words)], capture_output=True, text=True, env=environment, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def from_sdist(clone):
    run(sys.executable, "-m", "build", "--sdist", "--outdir", "dist", clone)
    (archive,) = Path("dist").iterdir()
    return archive


def from_git_url(clone):
    if not os.environ.get("ASSAY_SLOW_TESTS"):
        pytest.skip("it compiles assay once more; set ASSAY_SLOW_TESTS=1")
    return f"git+file://{clone}"


@pytest.mark.parametrize("source", [from_sdist, from_git_url])
def test_the_package_and_the_command_work_alone(root, source):
    if not (root / ".git").exists():
        pytest.skip("the source is no git checkout")
    clone = Path("clone").resolve()
    run("git", "clone", "--quiet", root, clone)
    requirement = source(clone)
    run(Path(sys.base_prefix, "bin/python3"), "-m", "venv", "fresh")
    # Unoptimised, it compiles in half the time.
    run("fresh/bin/pip", "install", "--config-settings=setup-args=-Doptimization=0", requirement)
    shutil.copy(clone / "python/examples/softmax.py", "mine.py")
    shutil.rmtree(clone)

    assert run("fresh/bin/python", "mine.py").endswith(" passed, 0 failed, 0 skipped\n")
    for kernel in (["mine.py:softmax"], ["portable", "--op", "softmax", "--device", "vulkan"]):
        report = run("fresh/bin/assay", "check", "--cases", "3", "--kernel", *kernel)
        assert report.endswith("3 passed, 0 failed, 0 skipped\n")
    assert list(Path("fresh").glob("lib/python*/site-packages/assay/py.typed"))
