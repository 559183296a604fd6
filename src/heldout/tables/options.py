"""How to read a file where the file alone cannot say."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Each field is also a flag of every command that reads a file.

    Parameters
    ----------
    missing
        Text that means "no value" in this file, such as -200. Repeat for several.
    """

    missing: tuple[str, ...] = ()
