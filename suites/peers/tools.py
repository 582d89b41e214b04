"""The programs and models that the comparisons share. suites/peers/run sets the variables."""

import os
import subprocess
import sys
from pathlib import Path

from huggingface_hub import snapshot_download

ROOT = Path(__file__).resolve().parents[2]
ASSAY = Path(os.environ["PEERS_ASSAY"])
LLAMA = Path(os.environ["PEERS_LLAMA"])
MODELS = Path(os.environ["PEERS_MODELS"])
LLAMA_SOURCE = MODELS / "llama.cpp"
DEVICE = os.environ.get("PEERS_DEVICE", "vulkan")
SMOL = "SmolLM2-135M-Instruct"
TEXT = Path("/usr/share/common-licenses/GPL-3")


def run(*words: object, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Runs a command, which must succeed."""
    command = [str(word) for word in words]
    done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    if done.returncode:
        tail = (done.stdout + done.stderr)[-2000:].decode(errors="replace")
        raise AssertionError(f"{' '.join(command)}: exit {done.returncode}\n{tail}")
    return done


def tokenize(source: Path, text: str, *flags: str) -> list[int]:
    return [int(word) for word in run(ASSAY, "tokenize", source, "-f", "-", *flags, stdin=text.encode()).stdout.split()]


def report(what: str, figure: str) -> None:
    print(f"{what:<58} {figure}", flush=True)


def smol_folder() -> Path:
    folder = MODELS / SMOL
    if not (folder / "model.safetensors").exists():
        files = ["*config.json", "model.safetensors", "tokenizer.json", "special_tokens_map.json"]
        snapshot_download(f"HuggingFaceTB/{SMOL}", local_dir=folder, allow_patterns=files)
    return folder


def convert(folder: Path, kind: str, gguf: Path) -> Path:
    run(sys.executable, LLAMA_SOURCE / "convert_hf_to_gguf.py", folder, "--outtype", kind, "--outfile", gguf)
    return gguf


def smol_gguf(kind: str, *options: object, name: str = "") -> Path:
    """The model as llama.cpp's own tools write it: f32, or a type of llama-quantize."""
    gguf, draft = MODELS / f"{SMOL}-{name or kind}.gguf", MODELS / f"draft-{kind}.gguf"
    if not gguf.exists():
        if kind == "f32":
            convert(smol_folder(), kind, draft)
        else:
            run(LLAMA / "bin/llama-quantize", *options, smol_gguf("f32"), draft, kind)
        draft.rename(gguf)
    return gguf
