"""assay tokenize beside llama.cpp's published ids and Hugging Face's tokenizers."""

import random
import tempfile
import unittest
from pathlib import Path

from gguf import GGUFReader
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors
from tools import LLAMA_SOURCE, report, smol_folder, smol_gguf, tokenize
from transformers import LlamaTokenizer, Qwen2Tokenizer

LLAMA3_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
FRAGMENTS = [
    *["the", "The", " quick", "HTTPServer", "n't", "'S", "'ll", " ", "  ", "\t", "\n", "\r\n", "\u00a0", "\u3000", "▁"],
    *["0", "42", "31415926", "½", "٣", "é", "e\u0301", "ß", "Привет", "日本語", "한국어", "ไทย", "🦙", "👩\u200d🚀"],
    *["...", "!", "->", "{}", "<", "|>", "/", "\\", '"', "<s>", "</s>", "<|im_start|>", "<|im_end|>", "<|eot_id|>"],
]


def vocabulary_file(name: str) -> Path:
    return LLAMA_SOURCE / f"models/ggml-vocab-{name}.gguf"


def read_vocabulary(name: str) -> tuple[dict[str, int], list[tuple[str, ...]]]:
    """The tokens and merges of a GGUF file. SentencePiece has no merges: every split of a token is one."""
    fields = GGUFReader(vocabulary_file(name)).fields
    vocab = {token: id for id, token in enumerate(fields["tokenizer.ggml.tokens"].contents())}
    if "tokenizer.ggml.merges" in fields:
        return vocab, [tuple(merge.split(" ")) for merge in fields["tokenizer.ggml.merges"].contents()]
    splits = [(token[:i], token[i:]) for token in vocab for i in range(1, len(token))]
    return vocab, [split for split in splits if split[0] in vocab and split[1] in vocab]


def llama3() -> Tokenizer:
    tokenizer = Tokenizer(models.BPE(*read_vocabulary("llama-bpe"), ignore_merges=True))
    split = pre_tokenizers.Split(Regex(LLAMA3_PATTERN), "isolated")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([split, pre_tokenizers.ByteLevel(False, use_regex=False)])
    tokenizer.add_special_tokens(["<|begin_of_text|>", "<|eot_id|>"])
    bos = processors.TemplateProcessing("<|begin_of_text|> $A", special_tokens=[("<|begin_of_text|>", 128000)])
    tokenizer.post_processor = processors.Sequence([processors.ByteLevel(), bos])
    return tokenizer


def llama2(legacy: bool) -> Tokenizer:
    vocab, merges = read_vocabulary("llama-spm")
    tokenizer = LlamaTokenizer(vocab=vocab, merges=merges, add_bos_token=True).backend_tokenizer
    if legacy:
        tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
        tokenizer.pre_tokenizer = None
    return tokenizer


def qwen2() -> Qwen2Tokenizer:
    vocab, merges = read_vocabulary("qwen2")
    return Qwen2Tokenizer(vocab=vocab, merges=merges)


class Tokenizers(unittest.TestCase):
    def assert_same_ids(self, name: str, theirs: Tokenizer, source: Path) -> None:
        rng = random.Random(1)
        count = 0
        for start in ["a", " a", "\n", "</s>", "<|im_start|> "]:
            text = start + "".join(rng.choices(FRAGMENTS, k=20000))
            want, got = theirs.encode(text).ids, tokenize(source, text)
            at = next((i for i, (a, b) in enumerate(zip(want, got)) if a != b), min(len(want), len(got)))
            self.assertEqual(want[at : at + 5], got[at : at + 5], f"{name}: id {at}")
            count += len(want)
        report(f"{name}: ids equal to tokenizers'", str(count))

    def test_published_ids(self) -> None:
        for name in ["llama-spm", "llama-bpe", "qwen2", "gpt-2", "starcoder", "refact", "command-r", "mpt"]:
            source = vocabulary_file(name)
            texts = Path(f"{source}.inp").read_bytes().decode().split("\n__ggml_vocab_test__\n")[:-1]
            lines = Path(f"{source}.out").read_text().splitlines()
            with self.subTest(name):
                for text, line in zip(texts, lines, strict=True):
                    self.assertEqual(tokenize(source, text, "--no-bos"), [int(id) for id in line.split()], text)
                report(f"{name}: texts that give llama.cpp's ids", str(len(texts)))

    def test_smollm(self) -> None:
        theirs = Tokenizer.from_file(str(smol_folder() / "tokenizer.json"))
        self.assert_same_ids("SmolLM2 folder", theirs, smol_folder())
        self.assert_same_ids("SmolLM2 GGUF", theirs, smol_gguf("f32"))

    def test_tokenizer_json(self) -> None:
        kinds = {"Llama 2": llama2(False), "Llama 2, legacy": llama2(True), "Llama 3": llama3()}
        kinds["Qwen2"] = qwen2().backend_tokenizer
        for name, theirs in kinds.items():
            with self.subTest(name), tempfile.NamedTemporaryFile(suffix=".json") as file:
                theirs.save(file.name)
                self.assert_same_ids(f"{name} tokenizer.json", theirs, Path(file.name))
