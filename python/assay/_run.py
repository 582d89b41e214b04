"""`check` and `bench`, as functions."""

import json
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from . import _library
from ._errors import Error, UnavailableError, UsageError
from ._files import stop_if_loading
from ._kernel import Kernel
from ._results import Results
from ._setup import described, spec_of

Value = str | int | float | os.PathLike[str] | Mapping[str, object]
Option = Value | bool | Iterable[Value] | None

# A run takes over the process's handlers of signals.
_one_run = threading.Lock()


def _flags(name: str, option: Option) -> Iterator[str]:
    flag = "--" + name.replace("_", "-")
    if option is True:
        yield flag
    elif isinstance(option, Mapping):
        yield flag + "=" + ",".join(f"{variable}={value}" for variable, value in option.items())
    elif isinstance(option, Iterable) and not isinstance(option, str):
        for value in option:
            yield from _flags(name, value)
    elif option is not None and option is not False:
        yield f"{flag}={option}"


def _refuse_misuse(kernels: Sequence[Kernel], options: Mapping[str, Option]) -> None:
    if not kernels:
        raise UsageError("no kernel was given")
    for kernel in kernels:
        if not isinstance(kernel, Kernel):
            raise UsageError(f'{kernel!r} is no kernel: put @assay.kernel("OP") before the function')
    for name in ("kernel", "help"):
        if name in options:
            raise UsageError(f"{name} is an option of the command alone")
    for name, option in options.items():
        if str(option) == "-" or (name == "json" and str(option).startswith("/dev/")):
            raise UsageError(f"{name} takes a file here, and not a stream")
        if isinstance(option, list | tuple) and not option:
            raise UsageError(f"{name} is an empty list")
    if options.get("resume") and not options.get("json"):
        raise UsageError("resume needs the json= of the interrupted run")


def _run(command: str, kernels: Sequence[Kernel], options: Mapping[str, Option]) -> Results:
    stop_if_loading()
    _refuse_misuse(kernels, options)
    device = str(options["device"]) if options.get("device") else None
    with _one_run, described(kernels, device) as description, tempfile.TemporaryDirectory() as folder:
        document = Path(str(options.get("json") or Path(folder, "results.json")))
        words = [command, *(f"--kernel={spec_of(kernel) or kernel.name}" for kernel in kernels)]
        words += [flag for name, option in {**options, "json": document}.items() for flag in _flags(name, option)]
        answer = _library.call(description, words)
        if not answer["concluded"]:
            kinds = {kind.exit_status: kind for kind in (Error, UsageError, UnavailableError)}
            raise kinds[answer["status"]](answer["notes"][-1])
        return Results(answer["status"], answer["report"], tuple(answer["notes"]), json.loads(document.read_bytes()))


def check(*kernels: Kernel, **options: Option) -> Results:
    """Judges kernels against the oracle, in worker processes.

    The options are those of `assay check`: `suite="smoke"`, `shape={"cols": 4096}`, `strict=True`, `case=[ID, ID]`.
    """
    return _run("check", kernels, options)


def bench(*kernels: Kernel, **options: Option) -> Results:
    """Times the kernels that pass at each shape, side by side, and judges the timed launches too.

    The options are those of `assay bench`: `shape="rows=64,cols=1024..8192*2"`, `time=0.2`, `csv=FILE`.
    """
    return _run("bench", kernels, options)
