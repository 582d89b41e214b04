"""Finds kernels in the files that define them."""

import difflib
import importlib
import importlib.util
import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path
from types import ModuleType

from ._errors import UsageError
from ._kernel import Kernel
from ._tracebacks import describe


class _RunReached(BaseException):
    """Ends the loading of a script where it starts a run of its own."""


_loading: list[Path] = []
_cut_short: set[Path] = set()


def is_loading() -> bool:
    return bool(_loading)


def stop_if_loading() -> None:
    if _loading:
        _cut_short.update(_loading)
        raise _RunReached


def how_far_loaded(file: Path) -> str:
    """The end of a sentence that says what a file lacks."""
    return " before its first call of check or bench" if file in _cut_short else ""


def _place_in_packages(file: Path) -> tuple[Path, str]:
    """The folder from which a file is imported, and its name from there."""
    folder, parts = file.parent, [] if file.stem == "__init__" else [file.stem.replace(".", "_")]
    while (folder / "__init__.py").is_file():
        parts.insert(0, folder.name)
        folder = folder.parent
    return folder, ".".join(parts)


def _is_from(module: ModuleType | None, file: Path) -> bool:
    return Path(getattr(module, "__file__", None) or "").resolve() == file


def _run_file(file: Path, name: str) -> ModuleType:
    package = name.rpartition(".")[0]
    if package:
        with suppress(ModuleNotFoundError):  # pytest may name a module after folders that are no packages
            importlib.import_module(package)
    # Two versions of one file may be compared, and they have one name.
    while name in sys.modules and not _is_from(sys.modules[name], file):
        name += "_"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        with suppress(_RunReached):
            spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def load_file(file: Path, name: str) -> ModuleType:
    """Imports a file once, up to its first call of `check` or `bench`."""
    _loading.append(file)
    try:
        with redirect_stdout(sys.stderr):
            return _run_file(file, name)
    except (Exception, SystemExit) as error:
        raise UsageError(f"cannot load {file}: {describe(error)}") from None
    finally:
        _loading.pop()


def is_spec(word: str) -> bool:
    return word.endswith(".py") or word.rpartition(":")[0].endswith(".py")


def find_kernels(spec: str) -> list[Kernel]:
    """The kernel of FILE.py:NAME, or all those of FILE.py."""
    path, _, name = (spec, "", "") if spec.endswith(".py") else spec.rpartition(":")
    if not Path(path).is_file():
        raise UsageError(f"cannot read {path}: there is no such file")
    file = Path(path).resolve()
    folder, module = _place_in_packages(file)
    sys.path.insert(0, str(folder))
    members = vars(load_file(file, module))
    kernels = {key: value for key, value in members.items() if isinstance(value, Kernel)}
    if name in kernels:
        return [kernels[name]]
    if name in members:
        raise UsageError(f'{spec} is no kernel: put @assay.kernel("OP") before it')
    if not kernels:
        raise UsageError(f"{path} has no @assay.kernel{how_far_loaded(file)}")
    if name:
        nearest = difflib.get_close_matches(name, kernels, n=1) or kernels
        raise UsageError(f"{path} has no kernel '{name}'{how_far_loaded(file)}; it has {', '.join(nearest)}")
    return list(kernels.values())
