"""Whole models beside transformers and llama-perplexity."""

import json
import re
import shutil
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np
import torch
from test_tokenizers import qwen2
from tools import ASSAY, DEVICE, LLAMA, TEXT, convert, report, run, smol_folder, smol_gguf
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

CHAT = "<|im_start|>user\nWhat is the capital of France?<|im_end|>\n<|im_start|>assistant\n"
EXACT = ["--cache", "f32", "--activations", "f32"]
# Of the largest logit. Two f32 runs differ by about 1e-6; a wrong pairing, bias or expert by 1e-2 or more.
LOGIT_TOLERANCE = 2e-5

TINY_STEPS = 24
TINY = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2, "num_attention_heads": 4}
LLAMA3_ROPE = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
TINY_MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "Mixtral": ("mixtral", {"num_local_experts": 4, "num_experts_per_tok": 2}),
    "Qwen2": ("qwen2", {"tie_word_embeddings": True}),
    "Mistral": ("mistral", {"sliding_window": TINY_STEPS, "head_dim": 32}),  # the converter drops the window
    "Llama 3 RoPE": ("llama", {"rope_parameters": {**LLAMA3_ROPE, "original_max_position_embeddings": 64}}),
    "linear RoPE": ("llama", {"rope_parameters": {"rope_type": "linear", "factor": 4.0}}),
}


def tiny_model(architecture: str, vocab: int, settings: dict[str, Any]) -> torch.nn.Module:
    """Biases and norms are random too, and weights large enough for attention and routing to matter."""
    torch.manual_seed(1)
    config = AutoConfig.for_model(
        architecture, vocab_size=vocab, num_key_value_heads=2, max_position_embeddings=512, **TINY, **settings
    )
    model = AutoModelForCausalLM.from_config(config)
    for name, parameter in model.named_parameters():
        torch.nn.init.normal_(parameter, mean=float("norm" in name), std=0.15)
    return model.eval()


def smol_models() -> dict[str, Path]:
    return {"folder": smol_folder(), "Q4_0": smol_gguf("Q4_0"), "Q4_K_M": smol_gguf("Q4_K_M")}


def assay_json(*words: object) -> dict[str, Any]:
    return json.loads(run(ASSAY, *words, "--json", "-").stdout)["results"][0]


class Models(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.scratch)

    def assert_same_logits(self, name: str, theirs: torch.nn.Module, path: Path, steps: int) -> None:
        """Over a prompt, which runs as one batch, and the single tokens after it."""
        for device in ["cpu", DEVICE]:
            dump = Path(tempfile.mkdtemp(dir=self.scratch))
            prompt = "The capital of France is"
            run(ASSAY, "run", path, "-d", device, *EXACT, "-t", 0, "-n", steps, "-i", prompt, "--dump", dump)
            got, tokens = np.load(dump / "logits.npy"), np.load(dump / "tokens.npy").reshape(1, -1)
            with torch.no_grad():
                want = theirs(torch.tensor(tokens, dtype=torch.long)).logits[0].numpy()
            self.assertEqual(len(got), steps)
            error = np.abs(got - want).max() / np.abs(want).max()
            report(f"{name}, {device}: logits' error", f"{error:.1e}")
            self.assertLess(error, LOGIT_TOLERANCE, name)

    def assert_verifies(self, name: str, path: Path) -> None:
        run(ASSAY, "run", path, "-d", DEVICE, "-t", 0, "-n", 4, "-i", "Once upon", "--verify", "--repro", self.scratch)
        report(f"{name}, {DEVICE}: --verify", "passed")

    def test_tiny_models(self) -> None:
        for name, (architecture, settings) in TINY_MODELS.items():
            with self.subTest(name):
                # The converter takes only a tokenizer that it knows, and for Qwen2 only its own.
                tokenizer = qwen2() if architecture == "qwen2" else AutoTokenizer.from_pretrained(smol_folder())
                model, folder = tiny_model(architecture, len(tokenizer), settings), self.scratch / name
                model.save_pretrained(folder, max_shard_size="10MB")
                tokenizer.save_pretrained(folder)
                self.assert_same_logits(f"{name} folder", model, folder, TINY_STEPS)
                self.assert_verifies(f"{name} folder", folder)
                gguf = convert(folder, "f32", self.scratch / "tiny.gguf")
                self.assert_same_logits(f"{name} GGUF", model, gguf, TINY_STEPS)

    def test_smol_logits(self) -> None:
        model = AutoModelForCausalLM.from_pretrained(smol_folder(), dtype=torch.float32)
        self.assert_same_logits("SmolLM2 folder", model, smol_folder(), 8)
        self.assert_same_logits("SmolLM2 f32 GGUF", model, smol_gguf("f32"), 8)

    def test_smol_text(self) -> None:
        for name, path in smol_models().items():
            with self.subTest(name):
                text = run(ASSAY, "run", path, "-d", DEVICE, "-t", 0, "-n", 26, "-i", CHAT).stdout.decode()
                answer = text.partition("assistant\n")[2].strip()
                report(f"SmolLM2 {name}, {DEVICE}: answer", repr(answer))
                self.assertIn("Paris", answer)

    def test_smol_verify(self) -> None:
        for name, path in smol_models().items():
            with self.subTest(name):
                self.assert_verifies(f"SmolLM2 {name}", path)

    def test_smol_perplexity(self) -> None:
        chunks = ["-f", TEXT, "-c", 128, "--chunks", 2]
        for name, path in smol_models().items():
            with self.subTest(name):
                gguf = smol_gguf("f32") if path.is_dir() else path
                peer = run(LLAMA / "bin/llama-perplexity", "-m", gguf, "--threads", 1, *chunks)
                theirs = float(re.findall(rb"Final estimate: PPL = ([\d.]+)", peer.stdout + peer.stderr)[0])
                ours = assay_json("perplexity", path, "-d", DEVICE, *chunks, "--no-oracle")["perplexity"]
                report(f"SmolLM2 {name}, {DEVICE}: perplexity", f"{ours:.4f}, and llama.cpp's {theirs:.4f}")
                self.assertAlmostEqual(ours / theirs, 1, delta=0.01)
