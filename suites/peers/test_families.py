"""A fresh tiny model of each family beside transformers, through the command, from its folder and from its GGUF."""

import shutil
import tempfile
import unittest
from pathlib import Path

import numpy as np
from families import FAMILIES, POSITIONS, VOCAB, build, tokens
from tools import ASSAY, DEVICE, report, run

# Of the largest logit. Two f32 runs differ by about 3e-6; a wrong pairing, window or expert by 1e-2 or more.
LOGIT_TOLERANCE = 2e-5
# With no vocabulary, BOS is token 1 and the byte b is token b + 3.
PROMPT = "".join(chr((token - 3) % VOCAB + VOCAB) for token in tokens()[1:])
RUN = ["-t", 0, "-n", POSITIONS, "-i", PROMPT]


class Families(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.scratch)

    def error_of(self, path: Path, device: str, want: np.ndarray) -> float:
        """The worse of a prompt in batches of 7, and of single tokens."""
        errors = []
        for batch in [7, 1]:
            dump = Path(tempfile.mkdtemp(dir=self.scratch))
            run(ASSAY, "run", path, "-d", device, "--activations", "f32", "--cache", "f32", *RUN, "--batch", batch, "--dump", dump)
            errors.append(np.abs(np.load(dump / "logits.npy") - want).max() / np.abs(want).max())
        return float(np.max(errors))

    def test_families(self) -> None:
        for name, family in FAMILIES.items():
            with self.subTest(name):
                folder = self.scratch / name
                want = build(family, folder, seed=2)
                paths = [folder, folder / "model.gguf"] if family.converts else [folder]
                for device in ["cpu", DEVICE]:
                    error = float(np.max([self.error_of(path, device, want) for path in paths]))
                    report(f"{name}, {device}: logits' error", f"{error:.1e}")
                    self.assertLess(error, LOGIT_TOLERANCE)
                run(ASSAY, "run", paths[-1], "-d", DEVICE, *RUN, "--verify", "--repro", self.scratch / "repro")
