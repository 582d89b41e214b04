"""What a check or a benchmark found."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Result:
    """One case on one kernel. `fields` has all that the JSON of a run says of it."""

    case: str
    kernel: str
    status: str
    message: str | None
    seconds: float | None
    fields: Mapping[str, Any]

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Result":
        return cls(
            fields["case"], fields["kernel"], fields["status"], fields.get("message"), fields.get("seconds"), fields
        )

    @property
    def fails(self) -> bool:
        """Whether it fails the run: it failed, or a baseline does not expect its status."""
        outcome = self.fields.get("outcome")
        return str(outcome).startswith("unexpected") if outcome else self.status not in ("pass", "skip")

    def __repr__(self) -> str:
        detail = f", {self.seconds:.3g} s" if self.seconds else f": {self.message}" if self.message else ""
        return f"<{self.status} {self.case}, kernel {self.kernel}{detail}>"


@dataclass(frozen=True)
class Results:
    """All of a run. It prints as the command's report, and is true if the command would exit with 0."""

    exit_status: int
    report: str
    notes: tuple[str, ...]
    document: Mapping[str, Any]

    @property
    def failures(self) -> list[Result]:
        return [result for result in self if result.fails]

    def __iter__(self) -> Iterator[Result]:
        return map(Result.from_json, self.document["results"])

    def __getitem__(self, index: int) -> Result:
        return Result.from_json(self.document["results"][index])

    def __len__(self) -> int:
        return len(self.document["results"])

    def __bool__(self) -> bool:
        return self.exit_status == 0

    def __repr__(self) -> str:
        return self.report.strip("\n")
