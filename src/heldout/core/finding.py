"""What one leakage check found."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

Status = Literal["failed", "warning", "fixed", "skipped", "passed"]


@dataclass(frozen=True)
class Finding:
    """Evidence in `message`, what it does to the score in `price`, and what to do in `fix`."""

    code: str
    status: Status
    message: str
    columns: tuple[str, ...] = ()
    price: str | None = None
    fix: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "columns": list(self.columns)}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Finding":
        return cls(**{**stored, "columns": tuple(stored["columns"])})
