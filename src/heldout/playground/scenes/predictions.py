"""Your data: a file of predictions, and its threshold."""

from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

import heldout
from heldout.core.errors import InputError
from heldout.core.wording import count, listed, quoted
from heldout.files.labels import conventional_positive, label_text
from heldout.files.options import ReadOptions
from heldout.metrics.classes import scored_class
from heldout.metrics.result import Score
from heldout.playground.answers import Answers
from heldout.playground.form import Form
from heldout.playground.preview import Preview, ask_types, read
from heldout.playground.scene import Drawing, Scene
from heldout.playground.scenes.guesses import Candidates
from heldout.playground.scenes.reach import Reach
from heldout.playground.scenes.threshold import AREAS, Counts, explore
from heldout.playground.studies.steps import reading_of
from heldout.playground.uploads import Uploads
from heldout.views.blocks import Table, Text, Verdict


class _Scored(NamedTuple):
    """`blanks` and `strays` say which rows were left out."""

    score: Score
    reach: Reach
    blanks: list[str]
    strays: str


def scene(uploads: Uploads) -> Scene:
    return Scene(
        "/data/predictions",
        "Explore predictions",
        "Your model's threshold",
        [
            "Bring a file from any framework, with a column of true classes (two of them) and a "
            "column of scores. Then see what each threshold would catch and what it would cost.",
            "The file goes only to the program on this machine, and is deleted when you stop it.",
        ],
        partial(_draw, uploads),
    )


def _draw(uploads: Uploads, form: Form) -> Drawing:
    path = uploads.ask(form, "Predictions")
    if path is None:
        yield Text("The metrics and curves of your file will appear here.", "quiet")
        return
    reading = reading_of(ask_types(form, path, {}))
    table = read(path, reading)
    yield from _chosen(form, path, reading)
    roles = {form.controls[n].value: n for n in ("truth", "score") if n in form.controls}
    yield Preview.of(form, table.frame, roles, "row", is_open="threshold" not in form.controls)
    for note in table.notes:
        yield from Answers(form.controls.values()).offered(Text(str(note), "warning"))


def _chosen(form: Form, path: Path, reading: ReadOptions) -> Drawing:
    found = _candidates(path, reading)
    truths = [name for name in found.classes if found.scores.keys() - {name}]
    if not truths:
        lacks = "column of numeric scores" if found.classes else "column of two classes"
        yield Verdict(f"This file has no {lacks}. Check how it was read, or choose another.", "bad")
        return
    guess = found.truth() if found.truth() in truths else ""
    later = "positive threshold strays"
    truth = form.select("truth", "True class", truths, guess, "Choose…", f"score {later}")
    if not truth:
        yield Verdict("Which column holds the true classes? Choose it.")
        return
    others, classes = [name for name in found.scores if name != truth], found.classes[truth]
    score = form.select("score", "Score", others, found.score(truth), "Choose…", later)
    if not score:
        yield Verdict("Which column holds the scores? Choose it.")
        return
    known = scored_class(score, classes) or conventional_positive(classes) or ""
    positive = form.select("positive", "High scores mean", classes, known, "Choose…")
    form.controls["positive"].option = "positive"
    if not positive:
        yield Verdict(f"Which class do high values of {quoted(score)} stand for? Choose it.")
        return
    scored = _scored(path, reading, truth, score, positive)
    if scored.strays and not form.switch("strays", "Leave out other labels", "side"):
        fix = "Turn on “Leave out other labels” to go on without them."
        yield Verdict(f"{scored.strays} {fix}", "warning")
        return
    if truth in found.predictions:
        yield Text(f"{quoted(truth)} looks like the model's answer, not the truth.", "warning")
    for left_out in filter(None, [*scored.blanks, scored.strays]):
        yield Text(f"{left_out} Such rows are left out.", "warning")
    yield from _explored(form, scored.score, scored.reach)


def _explored(form: Form, scored: Score, reach: Reach) -> Drawing:
    assert scored.ranking is not None
    limits = reach.stops[0], reach.stops[-1]
    threshold = form.slider("threshold", "Threshold", reach.start, limits, "any")
    form.controls["threshold"].stops = reach.stops
    yield from explore(scored, threshold, reach.axis)
    tp, fp, fn, tn = Counts.at(scored.ranking, threshold)
    no, yes = scored.classes
    yield Table(
        ["", f"actually {yes}", f"actually {no}"],
        [[f"predicted {yes}", tp, fp], [f"predicted {no}", fn, tn]],
    )
    for remark in scored.remarks:
        yield from Answers(form.controls.values()).offered(Text(remark, "warning"))
    yield Text("A threshold chosen here is tuned to these rows. Judge it on others.", "quiet")


@lru_cache(maxsize=2)
def _candidates(path: Path, reading: ReadOptions) -> Candidates:
    return Candidates.of(read(path, reading).frame)


@lru_cache(maxsize=4)
def _scored(path: Path, reading: ReadOptions, truth: str, score: str, positive: str) -> _Scored:
    found = _candidates(path, reading)
    labels, values = label_text(found.frame[truth]), found.scores[score]
    is_known = labels.is_in(list(found.classes[truth])).fill_null(False)
    blanks = [
        f"{quoted(column.name)} has no {lacks} in {_rows(column.is_null())}."
        for column, lacks in [(labels, "label"), (values, "number")]
        if column.has_nulls()
    ]
    strays = ""
    if (is_stray := ~is_known & labels.is_not_null()).any():
        strays = (
            f"Beside {listed(found.classes[truth])}, {quoted(truth)} has "
            f"{listed(labels.filter(is_stray).unique(maintain_order=True))} in {_rows(is_stray)}."
        )
    if not (kept := is_known & values.is_not_null()).any():
        raise InputError(f"No row has both {quoted(truth)} and {quoted(score)}. Choose others.")
    result = heldout.score(
        labels.filter(kept), scores=values.filter(kept), positive=positive, metrics=AREAS
    )
    assert result.ranking is not None
    return _Scored(result, Reach.of(result.ranking), blanks, strays)


def _rows(which: pl.Series) -> str:
    return f"{count(int(which.sum()), 'row')}, first in row {which.arg_true()[0] + 1:,}"
