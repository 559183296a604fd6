"""Public tables whose leaks, or lack of any, are known."""

import pytest
from sklearn import datasets

import heldout


def raised(result, code=None):
    return {
        (found.status, frozenset(found.columns))
        for found in result.findings
        if found.status in ("failed", "warning") and code in (None, found.code)
    }


def test_titanic_fails_boat_and_body(shared):
    result = heldout.audit(shared / "titanic3.csv", target="survived")
    assert raised(result, "target_leak") == {("failed", frozenset({"boat", "body"}))}
    cells = [(it.cells, it.rows, it.usual, it.usual_rows) for it in result["target_leak"].evidence]
    assert cells == [("filled", 486, "1", 477), ("filled", 121, "0", 121)]


def test_titanic_is_calm_once_they_are_dropped(shared):
    result = heldout.audit(shared / "titanic3.csv", target="survived", drop=["boat", "body"])
    assert result.strategy == "stratified"
    assert result["target_leak"].status == result["group_leak"].status == "passed"


def test_accepting_one_leak_leaves_the_other(shared):
    result = heldout.audit(shared / "titanic3.csv", target="survived", accept="boat")
    assert (result["target_leak"].status, result["target_leak"].columns) == ("failed", ("body",))


def test_bike_hires_fail_their_parts_and_split_by_date(shared):
    result = heldout.audit(shared / "bike_hour.csv", target="cnt")
    assert raised(result, "target_leak") == {("failed", frozenset({"casual", "registered"}))}
    assert (result.strategy, result.time, result.group) == ("time", "dteday", None)
    assert result["id_column"].columns == ("instant",)


@pytest.mark.parametrize("drop", [(), "subject#"])
def test_parkinsons_splits_by_subject_even_if_it_is_dropped(shared, drop):
    result = heldout.audit(shared / "parkinsons_updrs.csv", target="total_UPDRS", drop=drop)
    assert (result.strategy, result.group) == ("group", "subject#")
    assert raised(result, "target_leak") == {("warning", frozenset({"motor_UPDRS"}))}


def test_wine_counts_its_copies(shared):
    result = heldout.audit(shared / "winequality-red.csv", target="quality")
    assert (result["duplicates"].evidence[0].repeats, result.rows) == (240, 1_599)
    assert [(it.label, it.rows) for it in result["rare_class"].evidence] == [("3", 10), ("8", 18)]


def test_bank_warns_of_duration_only(shared):
    assert raised(heldout.audit(shared / "bank.csv", target="y")) == {
        ("warning", frozenset({"duration"}))
    }


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("penguins", "species"),
        ("penguins", "sex"),
        ("adult_8000", "income"),
        ("playground_90", "y"),
        ("nist_pontius", "y"),
        *((name, "target") for name in ("iris", "wine", "breast_cancer", "diabetes")),
    ],
)
def test_clean_tables_are_left_alone(shared, name, target):
    if target == "target":
        data = getattr(datasets, f"load_{name}")(as_frame=True).frame
    else:
        data = shared / f"{name}.csv"
    result = heldout.audit(data, target=target)
    assert result.ok
    assert (result.group, result.time) == (None, None)


@pytest.mark.parametrize(
    ("name", "target", "split", "suspects"),
    [
        ("eeg", "class", ("blocks", None, None), ""),
        ("parkinsons_voice", "status", ("group", "name[:3]", None), ""),
        ("machine_failure", "Machine failure", ("stratified", None, None), "Class HDF OSF PWF TWF"),
        (
            "hotel_bookings",
            "is_canceled",
            ("time", None, "arrival_date_year+arrival_date_month+arrival_date_day_of_month"),
            "reservation_status reservation_status_date",
        ),
        ("store_sales", "Weekly_Sales", ("time", None, "Date"), ""),
        ("heart_failure", "DEATH_EVENT", ("stratified", None, None), ""),
        ("seoul_bikes", "Rented Bike Count", ("time", None, "Date"), ""),
        ("rain", "RainTomorrow", ("time", None, "Date"), "RISK_MM"),
    ],
)
def test_real_traps(shared, name, target, split, suspects):
    result = heldout.audit(shared / "traps" / f"{name}.csv.gz", target=target)
    assert (result.strategy, result.group, result.time) == split
    failed = [column for it in result.findings if it.status == "failed" for column in it.columns]
    assert sorted(failed) == suspects.split()


def test_repayments_are_among_what_a_loan_score_rests_on(shared):
    result = heldout.audit(shared / "traps" / "loans.csv.gz", target="bad")
    assert sum(name.startswith("paid_") for name in result.rests_on) >= 2
