"""assay tokenize beside tokenizers 0.x and 1.0, transformers and llama-tokenize, on each family and each field."""

import json
import sys
import tempfile
import unittest
from pathlib import Path

from tokenizer_files import (
    FRAGMENTS,
    MARKS,
    PATTERNS,
    Json,
    added_token,
    families,
    hostile_text,
    random_tokenizer,
    sequence,
    split,
    write_gguf,
)
from tokenizers import Tokenizer
from tools import LLAMA, MODELS, ROOT, report, run, tokenize
from transformers import PreTrainedTokenizerFast

TEXTS = [hostile_text(seed, count) for seed, count in enumerate([1, 2, 3, 5, 4000])] + ["", " a", "\n", "</s> a"]
TEXTS = [text for text in TEXTS if not text.startswith("<s>")]  # assay adds no second BOS
# Release 9222 of llama.cpp takes no combining mark for part of a word there, and no tilde for a symbol.
MENDED_SINCE_9222: dict[str | None, list[str]] = {"tekken": MARKS, "gpt-4o": MARKS, "deepseek-v3": ["~"]}
SAVE_AND_ENCODE = """
import json, sys
from tokenizers import Tokenizer
Tokenizer.from_file(sys.argv[1]).save(sys.argv[1])
tokenizer = Tokenizer.from_file(sys.argv[1]).compile()
print(json.dumps([tokenizer.encode(text).ids for text in json.load(sys.stdin)]))
"""


def save_and_encode(path: Path, texts: list[str]) -> list[list[int]]:
    """Has tokenizers 1.0 write the file anew, and gives its ids."""
    python = ["env", f"PYTHONPATH={MODELS / 'tokenizers-1'}", sys.executable, "-c", SAVE_AND_ENCODE]
    ids: list[list[int]] = json.loads(run(*python, path, stdin=json.dumps(texts).encode()).stdout)
    return ids


def patched(base: Json, patch: Json) -> Json:
    nested = {key for key in patch if isinstance(patch[key], dict) and isinstance(base.get(key), dict)}
    return base | patch | {key: patched(base[key], patch[key]) for key in nested}


def all_files() -> dict[str, Json]:
    return families() | {f"mix {seed}": random_tokenizer(seed) for seed in range(60)}


class TokenizersByField(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.count = 0

    def write(self, name: str, contents: Json) -> Path:
        (self.folder / name).write_text(json.dumps(contents))
        return self.folder / name

    def assert_ids(self, source: Path, text: str, want: list[int]) -> None:
        got = tokenize(source, text)
        at = next((i for i, (a, b) in enumerate(zip(want, got)) if a != b), min(len(want), len(got)))
        self.assertEqual(want[at : at + 5], got[at : at + 5], f"id {at} of {text[:20]!r}")
        self.count += len(want)

    def test_version_1(self) -> None:
        for name, file in all_files().items():
            with self.subTest(name):
                path = self.write("tokenizer.json", file)
                theirs = Tokenizer.from_file(str(path))
                for text in TEXTS:
                    self.assert_ids(path, text, theirs.encode(text).ids)
        report("families and mixes of fields: ids equal to tokenizers 0.x's", str(self.count))

    def test_version_2(self) -> None:
        for name, file in all_files().items():
            with self.subTest(name):
                path = self.write("tokenizer.json", file)
                wanted = save_and_encode(path, TEXTS)
                self.assertEqual(json.loads(path.read_text())["version"], "2.0")
                for text, want in zip(TEXTS, wanted, strict=True):
                    self.assert_ids(path, text, want)
        report("families and mixes of fields: ids equal to tokenizers 1.0's", str(self.count))

    def test_gguf(self) -> None:
        files = families()
        cases = [(files["lfm2"], pre, False) for pre in [*PATTERNS, "default", None]]
        cases += [(files["gemma3"], "default", False), (files["mistral"], "default", True)]
        for file, pre, space_prefix in cases:
            with self.subTest(pre):
                path = write_gguf(self.folder / "vocabulary.gguf", file, pre, space_prefix)
                left_out = MENDED_SINCE_9222.get(pre, [])
                text = "a" + hostile_text(1, 20000, [fragment for fragment in FRAGMENTS if fragment not in left_out])
                command = [LLAMA / "bin/llama-tokenize", "-m", path, "--ids", "--stdin", "--no-escape", "--log-disable"]
                self.assert_ids(path, text, json.loads(run(*command, stdin=text.encode()).stdout))
        report("GGUF of each family: ids equal to llama-tokenize's", str(self.count))

    def test_tokens_beside_tokenizer_json(self) -> None:
        file = families()["qwen2"]
        size = max(token["id"] for token in file["added_tokens"]) + 1
        listed = [added_token("HTTP", size + 1, lstrip=True), added_token("Привет", size, rstrip=True)]
        listed.append(file["added_tokens"][4] | {"single_word": True})
        named: Json = {"pad_token": "日本", "eos_token": "한국", "extra_special_tokens": ["->", "42"]}
        self.write("tokenizer.json", file)
        self.write("added_tokens.json", {"МИР": size})
        for config in [named, named | {"added_tokens_decoder": {token.pop("id"): token for token in listed}}]:
            self.write("tokenizer_config.json", config)
            theirs = PreTrainedTokenizerFast.from_pretrained(self.folder)
            for text in TEXTS:
                self.assert_ids(self.folder, text, theirs.encode(text))
        report("tokens beside tokenizer.json: ids equal to transformers'", str(self.count))

    def test_the_cases_of_the_unit_tests(self) -> None:
        cases = json.loads((ROOT / "suites/tests/load/tokenizer_cases.json").read_text())
        for case in cases["fields"]:
            path = self.write("tokenizer.json", patched(cases["base"], case["patch"]))
            if "version" in case["patch"]:
                ids = save_and_encode(path, [case["text"]])[0]
            else:
                ids = Tokenizer.from_file(str(path)).encode(case["text"]).ids
            self.assertEqual(" ".join(map(str, ids)), case["ids"], case)
        for family in cases["families"]:
            steps = sequence("pretokenizers", *[split({"Regex": pattern}) for pattern in family["patterns"]])
            theirs = Tokenizer.from_str(json.dumps(cases["base"] | {"pre_tokenizer": steps}))
            words = theirs.pre_tokenizer.pre_tokenize_str(family["words"].replace("|", ""))
            self.assertEqual("|".join(word for word, _ in words), family["words"])
