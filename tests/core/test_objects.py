import sys

import pytest

from heldout import InputError
from heldout.core.objects import load_object


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sub").mkdir()
    for name in ("near_by.py", "sub/far_off.py", "json.py"):
        (tmp_path / name).write_text("answer = 42")
    (tmp_path / "lacks_import.py").write_text("import nothing_of_this_name")


@pytest.mark.parametrize("spec", ["near_by:answer", "sub/far_off.py:answer.real"])
def test_objects_are_found_without_changing_the_search_path(spec):
    before = list(sys.path)
    assert load_object(spec) == 42
    assert sys.path == before


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("near_by", "should look like"),
        ("absent_module:x", "no module `absent_module`"),
        ("lacks_import:x", "raised ModuleNotFoundError"),
        ("math:tau_squared", "has no `tau_squared`"),
        ("json:answer", "already loaded"),
    ],
)
def test_errors_name_the_cause(spec, message):
    with pytest.raises(InputError, match=message):
        load_object(spec)
