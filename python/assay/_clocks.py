"""assay reads its clock in C. A kernel that replaces one of Python's would fool other benchmarks, so it fails."""

import operator
import sys

_CLOCKS = [
    *(f"time.{name}{unit}" for name in ("time", "monotonic", "perf_counter", "process_time") for unit in ("", "_ns")),
    *(f"torch.cuda.{name}" for name in ("synchronize", "Event", "Event.record", "Event.elapsed_time")),
]


def _look_up(name: str) -> object:
    module, _, attribute = name.partition(".")
    return operator.attrgetter(attribute)(sys.modules[module])


class ClockWatch:
    """Remembers the clocks of `time` and of torch, as they were before any kernel was loaded."""

    def __init__(self) -> None:
        self._originals = {name: _look_up(name) for name in _CLOCKS if name.partition(".")[0] in sys.modules}

    def first_replaced(self) -> str | None:
        return next((name for name, original in self._originals.items() if _look_up(name) is not original), None)
