"""Judges and times kernels that are Python functions, with no tolerance to pick.

@assay.kernel("softmax")
def softmax(x, y):
    e = numpy.exp(x - x.max(axis=1, keepdims=True))
    y[:] = e / e.sum(axis=1, keepdims=True)

print(assay.check(softmax))
"""

from ._errors import Error, Skip, UnavailableError, UsageError
from ._kernel import Kernel, kernel
from ._results import Result, Results
from ._run import bench, check

__all__ = ["Error", "Kernel", "Result", "Results", "Skip", "UnavailableError", "UsageError", "bench", "check", "kernel"]
