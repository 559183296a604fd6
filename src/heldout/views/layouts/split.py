"""How a split reads."""

from collections.abc import Iterator

from heldout.core.wording import count, joined, quoted
from heldout.splits.result import Profile, Split
from heldout.views.blocks import Block, Cell, Table, Text, Verdict

_SHOWN_CLASSES = 6
_HOW = {
    "random": "at random",
    "stratified": "at random, with the same mix of {target} in each part",
    "group": "by {group}, so that no part shares one with another",
    "time": "by {time}, each part later than the one before",
    "group_time": "by {group} and {time}: held-out groups, and only their later rows",
    "blocks": "into blocks of consecutive rows",
    "hash": "by a hash of {key}, which keeps each row's part as the table grows",
    "column": "as {split_column} says",
}


def title(result: Split) -> str:
    return f"Split of {count(len(result.parts), 'row')}"


def summary(result: Split) -> Iterator[Block]:
    names = {role: quoted(name) for role, name in result.columns.items()}
    key = names.get("group") or names.get("id") or "the row's cells"
    how = _HOW[result.strategy].format(key=key, **names)
    yield Verdict(f"Split {count(len(result.parts), 'row')} {how}.")
    yield _table(result)
    for note in result.notes:
        yield Text(note, "warning")
    if result.fold is not None:
        by_time = any(profile.first is not None for profile in result.profiles.values())
        yield Text(
            f"{quoted(result.fold.name)} numbers {result.fold.max()!s} folds of the rows outside "
            f"the test. Validate on each number from 1 after training on the "
            f"{'lower numbers only' if by_time else 'others'}."
        )
    if result.files:
        folder = next(iter(result.files.values())).parent
        files = joined([*(path.name for path in result.files.values()), "manifest.json"])
        yield Text(f"Wrote {files} to {quoted(folder, 200)}.", "good")


page = summary


def _table(result: Split) -> Table:
    asked = dict(zip(result.shares, result.ratios, strict=True))
    cells = {name: _cells(profile) for name, profile in result.profiles.items()}
    columns = [column for column, _ in cells["train"]]
    rows: list[list[Cell]] = [
        [
            name,
            size,
            _share(result.shares[name]),
            _share(asked[name]),
            *(cell for _, cell in cells[name]),
        ]
        if name in cells
        else [name, size, *[None] * (len(columns) + 2)]
        for name, size in result.sizes.items()
        if size
    ]
    if all(row[2] == row[3] for row in rows):
        return Table(["part", "rows", "share", *columns], [row[:3] + row[4:] for row in rows])
    return Table(["part", "rows", "share", "asked", *columns], rows)


def _cells(profile: Profile) -> list[tuple[str, Cell]]:
    cells: list[tuple[str, Cell]] = [
        ("groups", profile.groups),
        ("from", _time(profile.first)),
        ("to", _time(profile.last)),
        ("target mean", profile.mean),
    ]
    if profile.classes and len(profile.classes) <= _SHOWN_CLASSES:
        for label, rows in profile.classes.items():
            cells.append((f"class {label}" if len(label) < 3 else label, rows))
    elif profile.classes:
        cells.append(("classes", sum(map(bool, profile.classes.values()))))
    return [(name, cell) for name, cell in cells if cell is not None]


def _share(share: float) -> str:
    return f"{share:.1%}" if 0.01 <= share <= 0.99 else f"{share:.2%}"


def _time(time: str | float | None) -> str | None:
    return None if time is None else str(time).replace("T", " ")
