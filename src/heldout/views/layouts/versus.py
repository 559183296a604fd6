"""How models are shown against a reference. Where there is too much, the worst stays."""

from collections.abc import Iterator

from heldout.core.wording import count, listed, quoted
from heldout.metrics.comparison import Comparison
from heldout.metrics.versus import Gap, Versus
from heldout.views.blocks import Block, Cell, Chart, Heading, Table, Text, Tone, Verdict
from heldout.views.charts.comparison import MOST_ROWS, intervals

_TONES: dict[str, Tone] = {"better": "good", "tied": "plain", "worse": "bad"}
_IN_TEXT, _ON_A_PAGE = 10, 200
_DETAILED = 3  # models whose slices and items are listed
_ALL = "`--json` or `to_dict()` has more."


def verdict(comparison: Comparison) -> Verdict:
    against, rows = quoted(comparison.against), count(comparison.rows, comparison.unit)
    if len(comparison.versus) > 1:
        sides = {
            side: [it.name for it in comparison.versus if it.verdict == side] for side in _TONES
        }
        words = {"worse": "worse", "better": "better", "tied": "not clearly different"}
        said = [
            f"{listed(names, most=4)} {'are' if names[1:] else 'is'} {word}"
            for side, word in words.items()
            if (names := sides[side])
        ]
        tone = next(_TONES[side] for side in words if sides[side])
        return Verdict(f"Against {against} on {rows}: {'; '.join(said)}.", tone)
    (gap,) = comparison.versus
    name, title = quoted(gap.name), comparison.title
    if gap.difference.value is None:
        return Verdict(f"{name} cannot be set against {against}: {title} is {gap.difference}.")
    size = f"Its advantage in {title} is {gap.difference}."
    if gap.verdict == "tied":
        runs = " with these runs" * any(it.runs_to_settle for it in comparison.models)
        return Verdict(f"{name} is not clearly different from {against} on {rows}{runs}. {size}")
    return Verdict(f"{name} is {gap.verdict} than {against} on {rows}. {size}", _TONES[gap.verdict])


def table(comparison: Comparison, most: int) -> Iterator[Block]:
    against, shown = str(comparison.against), comparison.versus[-most:]
    rows: list[list[Cell]] = [[against, comparison[against].estimate, None, None, "reference"]]
    rows += [[it.name, comparison[it.name].estimate, *_cells(it)] for it in shown]
    yield Table(["model", comparison.title, "advantage", "p", "verdict"], rows, marked=0)
    if len(shown) < len(comparison.versus):
        yield Text(f"The {most} worst of {len(comparison.versus):,} models. {_ALL}", "quiet")


def slice_verdicts(comparison: Comparison) -> Iterator[Text]:
    if not (comparison.versus and (slices := comparison.versus[0].slices)):
        return
    among = f"{count(len(slices), 'slice')} by {quoted(comparison.by)}"
    differing = [
        it for it in _worst_models(comparison) if {p.verdict for p in it.slices} != {"tied"}
    ]
    if not differing:
        yield Text(f"No difference is clear in any of the {among}.")
    for gap in differing[:_DETAILED]:
        said = [
            f"{side} than {_reference(comparison)} in {listed(names, most=4)}"
            for side in ("worse", "better")
            if (names := [part.name for part in _worst_slices(gap) if part.verdict == side])
        ]
        yield Text(
            f"Of the {among}, {quoted(gap.name)} is {', and '.join(said)}.",
            "warning" if said[0].startswith("worse") else "plain",
        )


def details(comparison: Comparison, *, on_page: bool) -> Iterator[Block]:
    """Each model's slices, and the items on which it changed."""
    most, models = (_ON_A_PAGE, MOST_ROWS) if on_page else (_IN_TEXT, _DETAILED)
    shown = _worst_models(comparison)[:models]
    for gap in shown:
        if on_page and (gap.slices or gap.flips):
            yield Heading(f"{gap.name} against {comparison.against or comparison.best}")
        yield from _slice_table(comparison, gap, most, on_page)
        yield from _flips(comparison, gap, most, with_table=on_page or len(shown) == 1)
    if len(shown) < len(comparison.versus):
        yield Text(f"Details are of the {models} worst models. {_ALL}", "quiet")


def chart(comparison: Comparison) -> Iterator[Chart]:
    rows = [(it.name, it.difference, it.verdict) for it in comparison.versus[-MOST_ROWS:]]
    if any(row[1].value is not None for row in rows):
        caption = f"Paired by {comparison.unit}. Right of 0 is better, and across it is a tie."
        spec = intervals(rows, f"advantage in {comparison.title}", 0.0)
        yield Chart(f"Against {quoted(comparison.against)}", spec, caption)


def p_text(p_value: float | None) -> str | None:
    if p_value is None:
        return None
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def _slice_table(comparison: Comparison, gap: Versus, most: int, on_page: bool) -> Iterator[Block]:
    if not (slices := _worst_slices(gap)):
        return
    if on_page:
        spec = intervals([(it.name, it.difference, it.verdict) for it in slices], "advantage", 0.0)
        cut = f" The worst {MOST_ROWS} are shown." * (len(slices) > MOST_ROWS)
        yield Chart(f"By {quoted(comparison.by)}", spec, f"Right of 0 is better.{cut}")
    cut = f" The worst {most} are shown. {_ALL}" * (len(slices) > most)
    pair = f"{quoted(gap.name)} against {_reference(comparison)}"
    yield Text(f"{pair}, allowing for {count(len(slices), 'slice')}.{cut}")
    columns = [str(comparison.by), f"{comparison.unit}s", "advantage", "p", "verdict"]
    yield Table(columns, [[it.name, it.rows, *_cells(it)] for it in slices[:most]])


def _flips(comparison: Comparison, gap: Versus, most: int, *, with_table: bool) -> Iterator[Block]:
    if not (flips := gap.flips):
        return
    name, unit = quoted(gap.name), comparison.unit
    if not flips.worse + flips.better:
        yield Text(f"{name} does the same on every {unit}.")
        return
    worse = count(flips.worse, unit) if flips.worse else f"no {unit}"
    text = f"{name} does worse on {worse} and better on {flips.better:,}."
    if not with_table:
        worst = listed((flip.item for flip in flips.lost[:4]), most=4)
        yield Text(text + f" It lost most on {worst}." * bool(worst))
        return
    lost = flips.lost[: max(most - len(flips.gained), most * 7 // 10)]
    gained = flips.gained[: most - len(lost)]
    if len(lost) + len(gained) < flips.worse + flips.better:
        text += f" Here are {len(lost) + len(gained):,}, the largest changes first. {_ALL}"
    yield Text(text)
    is_whole = all(end.is_integer() for flip in (*lost, *gained) for end in flip[1:])
    rows: list[list[Cell]] = [
        [flip.item, *(int(end) if is_whole else end for end in flip[1:]), way]
        for way, own in (("worse", lost), ("better", gained))
        for flip in own
    ]
    ends = (f"{flips.outcome} {when}" for when in ("before", "after"))
    yield Table([unit, *ends, "change"], rows)


def _reference(comparison: Comparison) -> str:
    return quoted(comparison.against or comparison.best)


def _cells(gap: Gap) -> list[Cell]:
    return [gap.difference, p_text(gap.p_value), gap.verdict]


def _worst_models(comparison: Comparison) -> list[Versus]:
    """Those that are worse in any slice, and then from the bottom of the ranking."""
    upward = comparison.versus[::-1]
    return sorted(upward, key=lambda it: "worse" not in {part.verdict for part in it.slices})


def _worst_slices(gap: Versus) -> list[Gap]:
    return sorted(gap.slices, key=lambda it: (it.verdict != "worse", it.difference.value or 0))
