"""The reference pages list all that the code has, and nothing that it lacks."""

import inspect
import json
import re
from collections import defaultdict
from functools import reduce
from pathlib import Path

import pytest
from conftest import ROOT

import heldout
from heldout.cli.app import app
from heldout.models.builtin import BUILT_IN

COMMANDS = [name for name in app if not name.startswith("-")]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def sections(name):
    """The text under each heading."""
    _, *pieces = re.split(r"^#+ (.*)\n", page(name), flags=re.M)
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


def rows(text):
    """The rows of the text's tables, by each name in their first cell."""
    found = re.findall(r"^\| (`.*?) \|(.*)\|$", text, re.M)
    return {name: rest for first, rest in found for name in re.findall(r"`(.+?)`", first)}


def test_every_built_in_model_is_documented():
    assert set(rows(sections("models")["Built-in models"])) == set(BUILT_IN)


def documented_flags(text):
    """Each flag's spelling, default and meaning."""
    return {it.split()[0]: (it, *rest.split("|")) for it, rest in rows(text).items()}


def flags_of(command):
    found = sections("commands")
    shared = documented_flags(page("commands").partition("## Shared flags")[2])
    also = found[command].partition("Also takes")[2]
    flags = {flag: shared[flag] for flag in re.findall(r"`(--.+?)`", also)}
    for heading in re.findall(r"\]\(#(\w+)\)", also):
        flags |= documented_flags(found[heading.capitalize()])
    return flags | documented_flags(found[command])


def test_every_command_has_a_section_and_every_shared_flag_a_command():
    assert re.findall(r"^## ([a-z]+)$", page("commands"), re.M) == COMMANDS
    taken = {flag for command in COMMANDS for flag in flags_of(command)}
    assert taken == set(documented_flags(page("commands")))


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_is_documented_with_its_flags_defaults_and_choices(command):
    arguments = [it for it in app[command].assemble_argument_collection() if it.show]
    usage = re.search(rf"`heldout {command}(.*?)`", sections("commands")[command])[1]
    places = [it.name for it in arguments if not it.name.startswith("--")]
    assert re.findall(r"\w+", usage) == places

    flags, documented = (
        {it.name: it for it in arguments if it.name not in places},
        flags_of(command),
    )
    assert set(documented) == set(flags)
    for name, flag in flags.items():
        spelling, default, meaning = documented[name]
        actual = flag.field_info.default
        assert spelling.endswith("...") == (actual == ()), name
        assert (default.strip() == "off") == (actual is False), name
        assert type(actual) not in (int, float) or default.strip() == str(actual), name
        assert [it for it in flag.get_choices() or () if f"`{it}`" not in meaning] == []


def signature(name):
    found = inspect.signature(reduce(getattr, name.split("."), heldout))
    given = [it.replace(annotation=it.empty) for it in found.parameters.values()]
    return f"{name}{inspect.Signature([it for it in given if it.name != 'self'])}"


def test_the_api_page_has_every_public_name_with_its_signature():
    blocks = "".join(re.findall(r"^```text signature\n(.*?)^```", page("api"), re.M | re.S))
    shown = {it.partition("(")[0]: it for it in blocks.replace("\n    ", " ").splitlines()}
    assert shown == {name: signature(name) for name in shown}

    named = {name for name in shown if "." not in name} | set(rows(sections("api")["Errors"]))
    assert named | {"Estimate", "Undefined"} == set(heldout.__all__)
    methods = {name for name, it in vars(heldout.Study).items() if inspect.isfunction(it)}
    assert {f"Study.{name}" for name in methods if name[0] != "_"} <= set(shown)


def test_the_api_page_names_only_attributes_that_results_have(penguins, tmp_path):
    study = heldout.Study(tmp_path / "study", penguins, target="sex", folds=2)
    report, sweep = study.select("linear"), study.sweep("linear", "rows")
    score = heldout.score([0, 1, 1], [0, 0, 0])
    objects = [study, report, sweep, study.test(), study.model, report.comparison, report.diagnosis]
    objects += [study.explain(), score, score["recall"], score["precision"], heldout.plan(100)]
    objects += [heldout.split(penguins), heldout.audit(penguins, target="sex")]
    found = sections("api")
    for it in objects:
        text = found[type(it).__name__]
        names = [*rows(text), *re.findall(r"`(\w+)`", text.partition("As [in JSON]")[2])]
        assert names
        assert [name for name in names if not hasattr(it, name)] == []


class Keys:
    """Walks JSON documents beside the results page, and notes which documented keys it meets."""

    def __init__(self):
        documents = page("results").partition("## Documents")[2]
        self.texts = {name: it for name, it in sections("results").items() if it in documents}
        self.met = defaultdict(set)

    def owners(self, section):
        """The section that describes each key of this kind of object."""
        base = re.match(r"\s*The keys of \[(\w+)\]", self.texts[section])
        own = dict.fromkeys(rows(self.texts[section]), section)
        return (self.owners(base[1]) if base else {}) | own

    def walk(self, section, document):
        owners = self.owners(section)
        assert set(document) <= set(owners), section
        for key, owner in owners.items():
            holds = rows(self.texts[owner])[key]
            assert key in document or holds.strip().startswith("present"), (section, key)
            if key in document:
                self.walk_value(owner, key, holds, document[key])

    def walk_value(self, section, key, holds, value):
        keys, link = re.search(r"`\{(.*?)\}`", holds), re.search(r"\]\(#(\w+)\)", holds)
        is_map = re.search(r"\bby (name|part)\b", holds)
        if isinstance(value, dict):
            value = list(value.values()) if is_map else [value]
        objects = [it for it in value if isinstance(it, dict)] if isinstance(value, list) else []
        for it in objects:
            if keys:
                assert set(it) == set(keys[1].split(", ")), (section, key)
            elif link:
                self.walk(link[1], it)
        if objects or not (keys or link):
            self.met[section].add(key)

    def unmet(self):
        return {
            name: missing
            for name, text in self.texts.items()
            if (missing := set(rows(text)) - self.met[name])
        }


def test_the_results_page_has_the_keys_of_every_command(cli, penguins):
    stays, keys = ROOT / "examples" / "stays.csv", Keys()
    Path("log.csv").write_text("epoch,train,validation\n1,0.5,0.6\n2,0.3,0.4\n3,0.1,0.7\n")
    Path("two.csv").write_text("y,a,b,shop\n" + "1,0.9,0.4,x\n0,0.2,0.6,x\n1,0.4,0.7,y\n" * 20)
    Path("three.csv").write_text("y,said\na,a\nb,c\nc,c\n")
    for at in (0, 1):  # the later days are in other units
        days = range(100 * at, 100 * at + 100)
        cells = (f"{day},{day % 7 * 1000**at},{day % 7 + day % 3 / 4}\n" for day in days)
        Path(f"days{at}.csv").write_text("day,x,y\n" + "".join(cells))
    two = "two.csv --truth y --score a"
    quick = "--models linear --folds 2 --study s"
    lines = [
        ("run and report", f"run STAYS --target readmitted {quick}"),
        ("run and report", "run STAYS --target readmitted --split random --models linear"),
        ("run and report", "run PENGUINS --target sex --models linear --ratios 100/0"),
        ("A refused test", "test s"),
        ("sweep", "sweep s --model linear --vary rows"),
        ("test", "test s --accept aftercare_cost"),
        ("test", "test s --model baseline --reopen again"),
        ("run and report", "report s"),
        ("explain", "explain s"),
        ("run and report", "run PENGUINS --target body_mass_g --models linear --test"),
        ("predict", "predict s STAYS"),
        ("refit", "refit s"),
        ("run and report", "run days0.csv --target y --time day --models linear --study t --test"),
        ("test", "test t --data days1.csv --against baseline"),
        ("predict", "predict t days1.csv"),
        ("score", f"score {two} --by shop --costs 1:5 --require recall>=0.1"),
        ("score", "score PENGUINS --truth species --prediction species"),
        ("score", "score three.csv --truth y --prediction said"),
        ("score", "score STAYS --truth age --prediction weight"),
        ("compare", f"compare {two} --score b"),
        ("diagnose", "diagnose log.csv"),
        ("audit", "audit PENGUINS --target sex"),
        ("split", "split PENGUINS --target sex --folds 2 --out parts"),
        ("split --seal", "split PENGUINS --target sex --seal --out sealed"),
        ("plan", "plan --rows 4000 --folds 5 --margin 0.02"),
    ]
    assert {line.split()[0] for _, line in lines} == set(COMMANDS) - {"play"}
    for section, line in lines:
        words = [{"STAYS": stays, "PENGUINS": penguins}.get(it, it) for it in line.split()]
        document = cli(*words, "--json").json
        if section == "explain":  # a run's `explanation` has these keys without the score's
            own, scored = keys.owners(section), keys.owners("score")
            keys.walk("score", {key: document[key] for key in scored})
            document = {key: it for key, it in document.items() if key in own or key not in scored}
        keys.walk(section, document)
        if section == "split":
            manifest = json.loads(Path("parts/manifest.json").read_text())
            assert set(manifest) == {*document, "heldout"}
    assert keys.unmet() == {}
