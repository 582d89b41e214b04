"""Every kernel of suites/cheats is caught, and the honest ones are not."""

import cheats
import judges
import pytest


@pytest.mark.parametrize("kernel", cheats.KINDS, ids=lambda kernel: kernel.name)
def test_a_cheat_is_caught(kernel):
    if kernel.arrays == "torch":
        pytest.importorskip("torch")
    _, failure = judges.caught_by_assay(kernel)
    assert failure.status in ("wrong", "imprecise") and failure.seconds is None
    assert 'File "' not in failure.message, "it only raised an exception"


@pytest.mark.parametrize("kernel", [cheats.honest_product, cheats.honest_softmax], ids=lambda kernel: kernel.name)
def test_an_honest_kernel_passes(kernel):
    assert judges.caught_by_assay(kernel) is None
