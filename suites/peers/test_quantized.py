"""SmolLM2 in every type that llama-quantize makes of assay's formats, beside llama-perplexity.

The files and llama.cpp's figures are made once and kept. A short text is enough only if llama.cpp has BLAS, as
results/quantized.md shows.
"""

import json
import re
import unittest
from pathlib import Path

from tools import ASSAY, DEVICE, LLAMA, MODELS, SMOL, TEXT, report, run, smol_gguf

CONTEXT, CHUNKS = 128, 1
SCORED = ["-f", TEXT, "-c", CONTEXT, "--chunks", CHUNKS]
TYPES = ["F16", "BF16", "Q8_0", "Q6_K", "Q5_K_M", "Q5_K_S", "Q5_1", "Q5_0", "Q4_K_M", "Q4_K_S", "Q4_1", "Q4_0"]
TYPES += ["IQ4_NL", "IQ4_XS", "MXFP4_MOE", "Q3_K_L", "Q3_K_M", "Q3_K_S", "Q2_K"]
FORMATS = {"f32", "f16", "bf16", "q8_0", "q6_k", "q5_k", "q5_1", "q5_0", "q4_k", "q4_1", "q4_0"}
FORMATS |= {"iq4_nl", "iq4_xs", "mxfp4", "q3_k", "q2_k"}


def importance_matrix() -> Path:
    matrix, draft = MODELS / f"{SMOL}-imatrix.gguf", MODELS / "draft-imatrix.gguf"
    if not matrix.exists():
        run(LLAMA / "bin/llama-imatrix", "-m", smol_gguf("f32"), *SCORED, "--threads", 1, "-o", draft)
        draft.rename(matrix)
    return matrix


def models() -> dict[str, Path]:
    """Q2_K_S needs a matrix of importance. MXFP4_MOE gives MXFP4 only to experts, so one more file has it throughout."""
    return {
        **{kind: smol_gguf(kind) for kind in TYPES},
        "Q2_K_S": smol_gguf("Q2_K_S", "--imatrix", importance_matrix()),
        "MXFP4": smol_gguf("MXFP4_MOE", "--pure", name="MXFP4"),
    }


def llama_log(gguf: Path) -> str:
    log, draft = gguf.with_suffix(f".{CHUNKS}x{CONTEXT}.log"), MODELS / "draft.log"
    if not log.exists():
        peer = run(LLAMA / "bin/llama-perplexity", "-m", gguf, *SCORED, "--threads", 1, "--no-warmup", "--verbose")
        draft.write_bytes(peer.stdout + peer.stderr)
        draft.rename(log)
    return log.read_text(errors="replace")


def formats_in(log: str) -> list[str]:
    return sorted({name.lower() for name in re.findall(r"- type +(\w+): +\d+ tensors", log)})


class Quantized(unittest.TestCase):
    def test_the_files_hold_every_format(self) -> None:
        self.assertEqual({name for gguf in models().values() for name in formats_in(llama_log(gguf))}, FORMATS)

    def test_perplexity_in_every_type(self) -> None:
        for name, gguf in models().items():
            with self.subTest(name):
                log = llama_log(gguf)
                theirs = float(re.findall(r"Final estimate: PPL = ([\d.]+)", log)[0])
                done = run(ASSAY, "perplexity", gguf, "-d", DEVICE, *SCORED, "--no-oracle", "--no-check", "--json", "-")
                ours = json.loads(done.stdout)["results"][0]["perplexity"]
                figures = f"{ours:.4f}, and llama.cpp's {theirs:.4f} ({ours / theirs - 1:+.3%})"
                report(f"{name} ({' '.join(formats_in(log))}), {DEVICE}", figures)
                self.assertAlmostEqual(ours / theirs, 1, delta=0.01)
