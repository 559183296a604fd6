"""The kinds of prediction problem."""

from typing import Literal

Task = Literal["binary", "multiclass", "regression"]
