"""Naming columns, and finding one by the name that a user gave."""

from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from unicodedata import normalize

from heldout.core.errors import InputError
from heldout.core.wording import listed, option, quoted, read_option
from heldout.files.options import ReadOptions
from heldout.files.text import tidy_name


def find_column(names: Iterable[str], wanted: str, role: str | None = None) -> str:
    """The column that `wanted` means: itself, or the only one that differs by case or spacing.

    Parameters
    ----------
    names
        The table's columns.
    wanted
        The name as it was given.
    role
        The option that gave it, such as "target", for the error message.
    """
    names = list(names)
    if wanted in names:
        return wanted
    key = folded(str(wanted))
    fits = [name for name in names if folded(name) == key]
    if len(fits) == 1:
        return fits[0]
    asked = quoted(wanted) + (f" for {option(role)}" if role else "")
    if fits:
        raise InputError(f"The column {asked} could be {listed(fits, 'or')}. Spell it exactly.")
    by_key = {folded(name): name for name in names}
    near = [by_key[close] for close in get_close_matches(key, by_key, cutoff=0.7)]
    if near:
        raise InputError(f"There is no column {asked}. Did you mean {listed(near, 'or')}?")
    raise InputError(f"There is no column {asked}. Choose from {listed(names, 'or', most=20)}.")


def name_columns(
    written: dict[int, str], reading: ReadOptions, where: str = "The table"
) -> tuple[dict[str, str], tuple[str, ...]]:
    """A distinct name for each position, as `Source.names`, and notes on those made up."""
    wanted = {at: usable(tidy_name(name)) for at, name in written.items()}
    repeated = [name for name, times in Counter(wanted.values()).items() if name and times > 1]
    if repeated and not reading.rename_repeats:
        raise InputError(
            f"{where} has more than one column named {listed(repeated)}. Rename them, or use "
            f"{read_option('rename_repeats', True)} to call the second "
            f"{quoted(repeated[0] + '_2')}."
        )
    names: dict[str, str] = {}
    taken = set(wanted.values())
    uses: Counter[str] = Counter()
    for at, given in wanted.items():
        name = stem = given or f"column_{at + 1}"
        while name in names or (name != given and name in taken):
            uses[stem] += 1
            name = f"{stem}_{uses[stem] + 1}"
        names[name] = str(at)
    made = [name for name, key in names.items() if name != wanted[int(key)]]
    if not made or reading.no_header:
        return names, ()
    return names, (f"Columns without a name of their own are called {listed(made)}.",)


def usable(name: str) -> str:
    """A name that Polars cannot take for a pattern, as it does `*` and `^x$`.

    Those get a space at the end, which `find_column` passes over.
    """
    return name + " " * (name == "*" or (name.startswith("^") and name.endswith("$")))


def folded(text: str) -> str:
    """Text without the differences that a reader's eye passes over."""
    return " ".join(normalize("NFC", text).casefold().split())
