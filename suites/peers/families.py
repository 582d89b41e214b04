"""Tiny random models of each family, made with transformers and converted by llama.cpp.

`families.py FOLDER` writes the ones that the C tests keep, each with the logits that transformers gives.
"""

import copy
import json
import shutil
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from tools import LLAMA_SOURCE
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedModel
from transformers.integrations.mxfp4 import convert_moe_packed_tensors

VOCAB = 48
WINDOW = 6
POSITIONS = 40
BASICS = {
    "vocab_size": VOCAB,
    "hidden_size": 32,
    "intermediate_size": 24,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 256,
    "pad_token_id": None,
    "bos_token_id": None,
    "eos_token_id": None,
}
YARN = {"rope_type": "yarn", "factor": 8.0, "original_max_position_embeddings": 32, "rope_theta": 100.0}
EXPERTS = {"num_experts": 6, "num_experts_per_tok": 2, "moe_intermediate_size": 8}
GEMMA = {"head_dim": 8, "query_pre_attn_scalar": 8, "sliding_window": WINDOW, "final_logit_softcapping": 3.0}
LATENT = {
    "num_key_value_heads": 4,
    "kv_lora_rank": 20,
    "qk_nope_head_dim": 12,
    "qk_rope_head_dim": 8,
    "v_head_dim": 6,
    "first_k_dense_replace": 1,
    "n_routed_experts": 12,
    "num_experts_per_tok": 3,
    "moe_intermediate_size": 8,
    "num_nextn_predict_layers": 0,
}
DELTA = {
    "head_dim": 16,
    "layer_types": ["linear_attention", "full_attention"],
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 6,
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 4,
    "rope_parameters": {**YARN, "partial_rotary_factor": 0.5, "mrope_section": [2, 1, 1]},
}


@dataclass
class Family:
    model_type: str
    settings: dict[str, Any] = field(default_factory=dict)
    converts: bool = True  # False: GGUF has no key for one of the settings
    quantization: str = ""
    converter_options: dict[str, Any] = field(default_factory=dict)


FAMILIES = {
    "llama-yarn": Family("llama", {"rope_parameters": YARN, "attention_bias": True}, converter_options={"fuse_qkv": True}),
    "mistral": Family("mistral", {"sliding_window": WINDOW, "rope_parameters": YARN}, converts=False),
    "qwen3": Family("qwen3", {"head_dim": 16, "rope_parameters": YARN, "tie_word_embeddings": True}),
    "qwen3-fp8": Family("qwen3", {"head_dim": 8, "num_hidden_layers": 1, "intermediate_size": 128}, False, "fp8"),
    "qwen3-moe": Family("qwen3_moe", {**EXPERTS, "norm_topk_prob": True}),
    "qwen3-moe-mixed": Family("qwen3_moe", {**EXPERTS, "mlp_only_layers": [0]}, converts=False),
    "gemma2": Family("gemma2", {**GEMMA, "attn_logit_softcapping": 2.0}),
    "gemma3": Family(
        "gemma3_text",
        {
            **GEMMA,
            "hidden_size": 16,
            "num_hidden_layers": 6,
            "rope_parameters": {
                "full_attention": YARN,
                "sliding_attention": {"rope_type": "default", "rope_theta": 20.0},
            },
        },
    ),
    "gpt-oss": Family(
        "gpt_oss",
        {
            "head_dim": 8,
            "sliding_window": WINDOW,
            "num_local_experts": 4,
            "num_experts_per_tok": 2,
            "intermediate_size": 12,
            "rope_parameters": {**YARN, "truncate": False},
        },
    ),
    "gpt-oss-mxfp4": Family(
        "gpt_oss",
        {"head_dim": 8, "sliding_window": WINDOW, "num_local_experts": 3, "num_experts_per_tok": 2,
         "intermediate_size": 64},
        quantization="mxfp4",
    ),
    "lfm2": Family("lfm2", {"layer_types": ["conv", "full_attention"], "block_multiple_of": 12, "rope_parameters": YARN}),
    "deepseek-v3": Family(
        "deepseek_v3",
        {**LATENT, "q_lora_rank": 16, "n_group": 4, "topk_group": 2,
         "rope_parameters": {**YARN, "mscale": 0.7, "mscale_all_dim": 0.7}},
    ),
    "deepseek-v3-lite": Family(
        "deepseek_v3", {**LATENT, "q_lora_rank": None, "n_group": 1, "topk_group": 1, "rope_interleave": False}, False, "fp8"
    ),
    "qwen3.5": Family("qwen3_5_text", DELTA),
    "qwen3.5-moe": Family("qwen3_5_moe_text", {**DELTA, **EXPERTS, "shared_expert_intermediate_size": 12}),
}

E2M1 = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])
FP8_BLOCK = [16, 128]


def tokens() -> list[int]:
    """The C tests make the same ones."""
    return [(7 * i * i + 5 * i + 1) % VOCAB for i in range(POSITIONS)]


def randomize(model: PreTrainedModel, family: Family) -> None:
    """Biases and norms are random too, and weights large enough for attention, routing and clamps to matter."""
    from_zero = family.model_type.startswith(("gemma", "qwen3_5"))
    for name, tensor in model.state_dict().items():
        is_norm = "norm" in name and (not from_zero or name.endswith("linear_attn.norm.weight"))
        spread = 0.6 if "gate_up_proj" in name and family.model_type == "gpt_oss" else 0.25
        centre = -2.0 if name.endswith("dt_bias") else float(is_norm)
        tensor.copy_(((centre + spread * torch.randn(tensor.shape)) * 32).round() / 32)


def to_mxfp4(tensors: dict[str, torch.Tensor], model: PreTrainedModel) -> dict[str, Any]:
    for name, weight in model.state_dict().items():
        if name.endswith(("gate_up_proj", "down_proj")):
            experts, cols, rows = weight.shape
            nibbles = torch.randint(16, (experts, rows, cols // 32, 32), dtype=torch.uint8)
            scales = torch.randint(122, 126, (experts, rows, cols // 32), dtype=torch.uint8)
            del tensors[name]
            tensors[name + "_blocks"] = nibbles[..., 0::2] | nibbles[..., 1::2] << 4
            tensors[name + "_scales"] = scales
            weight.copy_(convert_moe_packed_tensors(tensors[name + "_blocks"], scales, dtype=torch.float32))
    return {"quant_method": "mxfp4"}


def to_fp8(tensors: dict[str, torch.Tensor], model: PreTrainedModel) -> dict[str, Any]:
    for name, weight in model.state_dict().items():
        if name.endswith("_proj.weight"):
            rows, cols = weight.shape
            scales = (0.5 + torch.rand(-(-rows // FP8_BLOCK[0]), -(-cols // FP8_BLOCK[1]))) / 200
            spread = scales.repeat_interleave(FP8_BLOCK[0], 0).repeat_interleave(FP8_BLOCK[1], 1)[:rows, :cols]
            tensors[name] = (weight / spread).clamp(-448, 448).to(torch.float8_e4m3fn)
            tensors[name + "_scale_inv"] = scales
            weight.copy_(tensors[name].float() * spread)
    return {"quant_method": "fp8", "fmt": "e4m3", "activation_scheme": "dynamic", "weight_block_size": FP8_BLOCK}


def save(model: PreTrainedModel, family: Family, folder: Path) -> None:
    """The weights are exact in bf16. Quantising them changes `model` too."""
    model.save_pretrained(folder)
    (folder / "generation_config.json").unlink()
    tensors = {name: tensor.bfloat16() for name, tensor in load_file(folder / "model.safetensors").items()}
    config = json.loads((folder / "config.json").read_text())
    if family.quantization:
        config["quantization_config"] = {"mxfp4": to_mxfp4, "fp8": to_fp8}[family.quantization](tensors, model)
    save_file(tensors, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config) + "\n")


def convert(folder: Path, options: dict[str, Any]) -> None:
    """By llama.cpp's converter, less the vocabulary, which it takes only from tokenizers that it knows."""
    sys.path[:0] = [str(LLAMA_SOURCE), str(LLAMA_SOURCE / "gguf-py")]
    import gguf
    from conversion import get_model_class

    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "tiny"
        shutil.copytree(folder, source)
        vocabulary = {"model": {"vocab": list(range(VOCAB))}, "added_tokens": []}  # Gemma's is counted
        (source / "tokenizer.json").write_text(json.dumps(vocabulary))
        converter = get_model_class(json.loads((folder / "config.json").read_text())["architectures"][0])
        converter.no_mtp = True
        with mock.patch.object(converter, "set_vocab"):
            converter(source, gguf.LlamaFileType.MOSTLY_BF16, folder / "model.gguf", **options).write()


def build(family: Family, folder: Path, seed: int) -> np.ndarray:
    """Writes the folder, with model.gguf in it, and returns the logits of tokens()."""
    torch.manual_seed(seed)
    config = AutoConfig.for_model(family.model_type, **copy.deepcopy({**BASICS, **family.settings}))
    with torch.no_grad():
        model = AutoModelForCausalLM.from_config(config, attn_implementation="eager", dtype=torch.float32).eval()
        randomize(model, family)
        save(model, family, folder)
        if family.converts:
            convert(folder, family.converter_options)
        return model(torch.tensor([tokens()]), use_cache=False).logits[0].numpy()


if __name__ == "__main__":
    for family_name in sys.argv[2:] or FAMILIES:
        home = Path(sys.argv[1]) / family_name
        np.save(home / "logits.npy", build(FAMILIES[family_name], home, seed=1))
