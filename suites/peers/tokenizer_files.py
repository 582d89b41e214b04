"""Tokenizers with the steps of each family, over small vocabularies whose merges cross every edge of a word."""

import functools
import json
import random
from pathlib import Path
from typing import Any

from gguf import GGUFWriter, TokenType
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

Json = dict[str, Any]

CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
LEAD, SYMBOLS, LINES = r"[^\r\n\p{L}\p{N}]?", r" ?[^\s\p{L}\p{N}]+", r"\s*[\r\n]+|\s+(?!\S)|\s+"
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
O200K_WORD = f"{LEAD}{UPPER}*{LOWER}+{CONTRACTION}?|{LEAD}{UPPER}+{LOWER}*{CONTRACTION}?"
DEEPSEEK_WORD = (
    "[!\"#$%&'()*+,\\-./:;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+|[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+|"
    " ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+"
)
PATTERNS = {  # by the name that GGUF gives them
    "qwen2": [rf"{CONTRACTION}|{LEAD}\p{{L}}+|\p{{N}}|{SYMBOLS}[\r\n]*|{LINES}"],
    "qwen35": [rf"{CONTRACTION}|{LEAD}[\p{{L}}\p{{M}}]+|\p{{N}}| ?[^\s\p{{L}}\p{{M}}\p{{N}}]+[\r\n]*|{LINES}"],
    "lfm2": [rf"{CONTRACTION}|{LEAD}\p{{L}}+|\p{{N}}{{1,3}}|{SYMBOLS}[\r\n]*|{LINES}"],
    "tekken": [rf"{LEAD}{UPPER}*{LOWER}+|{LEAD}{UPPER}+{LOWER}*|\p{{N}}|{SYMBOLS}[\r\n/]*|{LINES}"],
    "gpt-4o": [rf"{O200K_WORD}|\p{{N}}{{1,3}}|{SYMBOLS}[\r\n/]*|{LINES}"],
    "deepseek-v3": [r"\p{N}{1,3}", "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+", DEEPSEEK_WORD],
}
SPECIAL = ["<unk>", "<s>", "</s>", "<|im_end|>"]
ADDED = ["<think>", "\n\n", "\n\n\n", "he q", "ick>", "k>0", "é!"]
MARKS = ["e\u0301", "\u0301", "ไม่", "हिन्दी"]
FRAGMENTS = [
    *["the", "The", " quick", "HTTPServer", "n't", "'S", "'ll", "'ſ", "ǅ", "ʰ", "_", "é", "ß", "Привет", "МИР", *MARKS],
    *[" ", " ", "  ", "\t", "\n", "\r\n", "\v", "\x1c", "\x85", "\u00a0", "\u180e", "\u2028", "\u3000", "\u200b", "▁"],
    *["0", "42", "31415926", "½", "²", "٣", "Ⅳ", "Ⓐ", "日本語", "かなカナ", "龦", "한국어", "🦙", "👩\u200d🚀", "\x7f"],
    *["...", "!", "->", "{}", "<", ">", "|>", "/", "\\", '"', "$", "^", "`", "~", "€", "。", *SPECIAL, *ADDED],
]
NFC: Json = {"type": "NFC"}
MARK_SPACES: Json = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
PREPEND_MARK = {"type": "Prepend", "prepend": "▁"}


def hostile_text(seed: int, count: int, fragments: list[str] = FRAGMENTS) -> str:
    return "".join(random.Random(seed).choices(fragments, k=count))


@functools.cache
def trained_model(byte_level: bool) -> str:
    tokenizer = Tokenizer(models.BPE())
    texts = [hostile_text(seed, 3) for seed in range(30000)]
    if byte_level:
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    else:  # some characters stay unknown
        texts = [text.replace(" ", "▁").replace("🦙", "").replace("½", "").replace("€", "") for text in texts]
    alphabet = pre_tokenizers.ByteLevel.alphabet() if byte_level else []
    special = SPECIAL if byte_level else SPECIAL + [f"<0x{byte:02X}>" for byte in range(256)]
    trainer = trainers.BpeTrainer(
        vocab_size=6000, special_tokens=special, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    return json.dumps(json.loads(tokenizer.to_str())["model"])


def split(pattern: Json, behavior: str = "Isolated", invert: bool = False) -> Json:
    return {"type": "Split", "pattern": pattern, "behavior": behavior, "invert": invert}


def byte_level(add_prefix_space: bool = False, use_regex: bool = False) -> Json:
    return {"type": "ByteLevel", "add_prefix_space": add_prefix_space, "trim_offsets": True, "use_regex": use_regex}


def metaspace(scheme: str, splits: bool) -> Json:
    return {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": splits}


def sequence(key: str, *steps: Json) -> Json:
    return {"type": "Sequence", key: list(steps)}


def template(*names: str) -> Json:
    """The text is "A"."""
    items = [{"Sequence" if name == "A" else "SpecialToken": {"id": name, "type_id": 0}} for name in names]
    tokens = {name: {"id": name, "ids": [id], "tokens": [name]} for id, name in enumerate(SPECIAL)}
    pair = [*items, {"Sequence": {"id": "B", "type_id": 1}}]
    return {"type": "TemplateProcessing", "single": items, "pair": pair, "special_tokens": tokens}


def added_token(content: str, id: int, **flags: bool) -> Json:
    plain = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {"id": id, "content": content, "special": content in SPECIAL, **plain, **flags}


def tokenizer_json(of_bytes: bool, settings: Json, **steps: Json) -> Json:
    model = json.loads(trained_model(of_bytes)) | settings
    ids = dict(model["vocab"])
    added = [added_token(content, ids.setdefault(content, len(ids))) for content in SPECIAL + ADDED]
    return {"version": "1.0", "added_tokens": added, "post_processor": template("<s>", "A"), **steps, "model": model}


def byte_family(name: str) -> Json:
    steps = sequence("pretokenizers", *[split({"Regex": pattern}) for pattern in PATTERNS[name]], byte_level())
    normalizer = NFC if name.startswith("qwen") else sequence("normalizers")
    settings = {"ignore_merges": name in ["tekken", "gpt-4o"]}
    return tokenizer_json(True, settings, normalizer=normalizer, pre_tokenizer=steps)


def piece_family(**steps: Json) -> Json:
    return tokenizer_json(False, {"unk_token": "<unk>", "fuse_unk": True, "byte_fallback": True}, **steps)


def families() -> dict[str, Json]:
    return {name: byte_family(name) for name in PATTERNS} | {
        "gemma3": piece_family(normalizer=MARK_SPACES, pre_tokenizer=split({"String": " "}, "MergedWithPrevious")),
        "mistral": piece_family(pre_tokenizer=metaspace("first", False)),
        "mistral, legacy": piece_family(normalizer=sequence("normalizers", PREPEND_MARK, MARK_SPACES)),
    }


def random_tokenizer(seed: int) -> Json:
    """Any mix of the fields that are honoured."""
    rng = random.Random(seed)

    def coin() -> bool:
        return rng.random() < 0.5

    def any_split() -> Json:
        pattern = rng.choice([{"String": " "}, {"String": "▁"}, {"String": "."}, {"Regex": r"\p{N}{1,3}"}])
        behavior = rng.choice(["Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"])
        return split(pattern, behavior, coin()) if coin() else {"type": "Digits", "individual_digits": coin()}

    of_bytes = coin()
    normalizers = [step for step in ([NFC] if of_bytes else [NFC, PREPEND_MARK, MARK_SPACES]) if coin()]
    if of_bytes:
        steps = [any_split(), byte_level(False, coin())] if coin() else [byte_level(coin(), coin())]
    else:
        steps = [metaspace(rng.choice(["always", "first", "never"]), coin())] * coin() + [any_split()] * coin()
    settings: Json = {key: coin() for key in ["fuse_unk", "byte_fallback", "ignore_merges"]}
    settings["byte_fallback"] &= not of_bytes
    file = tokenizer_json(
        of_bytes,
        settings | {"unk_token": rng.choice(["<unk>", "<unk>", None])},
        normalizer=sequence("normalizers", *normalizers),
        pre_tokenizer=sequence("pretokenizers", *steps),
        post_processor=template(*["<s>"] * coin(), "A", *["</s>"] * coin()),
    )
    for token in file["added_tokens"]:
        token |= {key: rng.random() < 0.3 for key in ["single_word", "normalized"]}
        if not token["content"].isspace():  # the library crashes where such a token lies in stripped space
            token |= {key: rng.random() < 0.3 for key in ["lstrip", "rstrip"]}
    if rng.random() < 0.2:
        side = rng.choice(["Left", "Right"])
        file["truncation"] = {"direction": side, "max_length": 900, "strategy": "LongestFirst", "stride": 0}
    if rng.random() < 0.2:
        file["padding"] = {
            "strategy": rng.choice(["BatchLongest", {"Fixed": 21}]),
            "direction": rng.choice(["Left", "Right"]),
            "pad_to_multiple_of": rng.choice([None, 8]),
        } | {"pad_id": 2, "pad_type_id": 0, "pad_token": "</s>"}
    return file


def write_gguf(path: Path, file: Json, pre: str | None, space_prefix: bool = False) -> Path:
    """With the keys that llama.cpp's converter would write."""
    ids = file["model"]["vocab"] | {token["content"]: token["id"] for token in file["added_tokens"]}
    tokens = sorted(ids, key=ids.get)
    pieces = file["model"]["byte_fallback"]
    kinds = dict.fromkeys(SPECIAL, TokenType.CONTROL) | dict.fromkeys(ADDED, TokenType.USER_DEFINED)
    kinds |= {f"<0x{byte:02X}>": TokenType.BYTE for byte in range(256)}
    writer = GGUFWriter(path, "llama")
    writer.add_tokenizer_model("llama" if pieces else "gpt2")
    if pre:
        writer.add_tokenizer_pre(pre)
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, TokenType.NORMAL) for token in tokens])
    writer.add_bos_token_id(1)
    writer.add_eos_token_id(2)
    if pieces:
        writer.add_token_scores([-float(id) for id in range(len(tokens))])
        writer.add_add_space_prefix(space_prefix)
    else:
        writer.add_token_merges([" ".join(merge) for merge in file["model"]["merges"]])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path
