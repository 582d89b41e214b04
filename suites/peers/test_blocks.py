"""The reference's weight formats beside the ggml library's."""

import ctypes
import tempfile
import unittest

import numpy as np
import torch
from gguf import GGML_QUANT_SIZES, GGMLQuantizationType
from tools import LLAMA, ROOT, report, run

BLOCKS = 1 << 16
DECODED = ["q4_0", "q4_1", "q5_0", "q5_1", "q8_0", "q2_K", "q3_K", "q4_K", "q5_K", "q6_K", "iq4_nl", "iq4_xs", "mxfp4"]
POINTER, COUNT = ctypes.c_void_p, ctypes.c_int64


def address(array: np.ndarray) -> ctypes.c_void_p:
    return POINTER(array.ctypes.data)


class Format(ctypes.Structure):
    """ref_format, of reference/format.h."""

    _fields_ = (
        ("block_sizes", ctypes.c_size_t * 2),
        ("decode", ctypes.CFUNCTYPE(None, POINTER, COUNT, POINTER, POINTER)),
        ("encode", ctypes.CFUNCTYPE(None, POINTER, COUNT, POINTER)),
        ("scales", ctypes.c_size_t * 3),
        ("scale_type", ctypes.c_int),
        ("reach", ctypes.c_double),
    )


class Blocks(unittest.TestCase):
    def setUp(self) -> None:
        self.ggml = ctypes.CDLL(str(LLAMA / "lib/libggml-base.so"))
        with tempfile.NamedTemporaryFile(suffix=".so") as library:
            sources = [ROOT / "reference/blocks.c", ROOT / "reference/format.c"]
            run("cc", "-O2", "-ffp-contract=off", "-shared", "-fPIC", "-I", ROOT, *sources, "-lm", "-o", library.name)
            self.reference = ctypes.CDLL(library.name)
        self.rng = np.random.default_rng(1)

    def format_of(self, name: str) -> Format:
        names = ctypes.pointer(ctypes.c_char_p.in_dll(self.reference, "ref_type_names"))
        index = 0
        while names[index].decode() != name.lower():
            index += 1
        return ctypes.pointer(Format.in_dll(self.reference, "ref_formats"))[index]

    def assert_same_bits(self, name: str, ours: np.ndarray, theirs: np.ndarray) -> None:
        with np.errstate(over="ignore"):
            rounded = ours.astype(np.float32)
        same = (rounded.view(np.uint32) == theirs.view(np.uint32)) | (np.isnan(ours) & np.isnan(theirs))
        report(f"{name}: values that differ from the peer's", f"{np.count_nonzero(~same)} of {same.size}")
        self.assertTrue(same.all(), name)

    def test_decoders(self) -> None:
        """Any bytes, so scales are also subnormal, infinite and NaN."""
        for name in DECODED:
            values, size = GGML_QUANT_SIZES[GGMLQuantizationType[name.upper()]]
            data = self.rng.integers(0, 256, BLOCKS * size, np.uint8)
            ours, magnitudes = np.empty((2, BLOCKS * values))
            theirs = np.empty(BLOCKS * values, np.float32)
            self.format_of(name).decode(address(data), COUNT(BLOCKS), address(ours), address(magnitudes))
            self.ggml[f"dequantize_row_{name}"](address(data), address(theirs), COUNT(theirs.size))
            self.assert_same_bits(name, ours, theirs)

    def test_fp8(self) -> None:
        """ggml has no such format, so PyTorch decodes it."""
        data = self.rng.integers(0, 256, (BLOCKS, 132), np.uint8)
        ours, magnitudes = np.empty((2, BLOCKS * 128))
        self.format_of("fp8_f32").decode(address(data), COUNT(BLOCKS), address(ours), address(magnitudes))
        scales, values = torch.tensor(data[:, :4]).view(torch.float32), torch.tensor(data[:, 4:])
        self.assert_same_bits("fp8_f32", ours, (scales * values.view(torch.float8_e4m3fn).float()).numpy().ravel())

    def test_every_16_bit_float(self) -> None:
        data = np.arange(1 << 16, dtype=np.uint16)
        self.reference.ref_load.restype = ctypes.c_double
        for ref_type, name in [(1, "fp16"), (2, "bf16")]:
            ours = np.array([self.reference.ref_load(ref_type, address(data), COUNT(i)) for i in range(data.size)])
            theirs = np.empty(data.size, np.float32)
            self.ggml[f"ggml_{name}_to_fp32_row"](address(data), address(theirs), COUNT(data.size))
            self.assert_same_bits(name, ours, theirs)

    def test_encoders(self) -> None:
        scales = 10 ** self.rng.uniform(-8, 3, (BLOCKS, 1))
        values = (self.rng.standard_normal((BLOCKS, 32)) * scales).astype(np.float32)
        for name, size in [("q4_0", 18), ("q4_1", 20), ("q5_0", 22), ("q5_1", 24), ("q8_0", 34)]:
            ours, theirs = np.empty((2, BLOCKS * size), np.uint8)
            self.format_of(name).encode(address(values), COUNT(BLOCKS), address(ours))
            self.ggml[f"quantize_row_{name}_ref"](address(values), address(theirs), COUNT(values.size))
            report(f"{name}: encoded bytes that differ from ggml's", f"{np.count_nonzero(ours != theirs)} of {ours.size}")
            self.assertTrue((ours == theirs).all(), name)
