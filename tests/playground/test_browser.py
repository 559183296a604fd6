"""The playground in Chromium. Every test also fails on a console error or an outside request."""

import re

import numpy as np
import pytest
from browser import NARROW, chromium, page, scrolls_sideways, serious_findings, watched_page
from playwright.sync_api import expect

__all__ = ["chromium", "page"]

TRAPS = [
    "sizing",
    "square-root",
    "folds",
    "three-models",
    "negative-gap",
    "interpolation",
    "shuffled-time",
    "patients",
    "best-of-50",
]
MARKUP = "</script><b>"


@pytest.fixture
def visit(page, server):
    page.request.get(server.link)  # for its cookie

    def go(path):
        page.goto(server.address + path)
        settle(page)

    return go


def settle(page):
    page.wait_for_selector("#board[aria-busy=false]", state="attached")


def tile(page, label):
    return page.locator(".tiles dl", has=page.locator("dt", has_text=label)).locator(".value")


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def enter(page, name, value):
    page.locator(f"#{name}").fill(str(value))
    page.keyboard.press("Enter")


def picture(page):
    """Everything that the stage shows, its plots' shapes included."""
    settle(page)
    shapes = page.locator(".plot").evaluate_all("plots => plots.map(plot => plot.innerHTML)")
    return page.locator("#stage").inner_text(), shapes


def drive_every_control(page):
    """Each slider, field, choice and button must change the address and redraw the plots."""

    def changes(act):
        address, before = page.url, picture(page)
        act()
        expect(page).not_to_have_url(address)
        assert picture(page) != before

    for slider in page.get_by_role("slider").all():
        key = "ArrowLeft" if slider.input_value() == slider.get_attribute("max") else "ArrowRight"
        changes(lambda slider=slider, key=key: slider.press(key))
    for field in page.locator(".number input, .cell input").all():
        changes(lambda field=field: field.press("ArrowUp"))
    for choice in page.locator(".switch input, .segments input:not(:checked)").element_handles():
        changes(choice.check)
    for button in page.locator(".bar button, .side button").all():
        changes(button.click)


@pytest.mark.parametrize("path", ["/split", "/measure", "/diagnose"])
def test_every_control_of_a_scene_redraws_it(page, visit, path):
    visit(path)
    drive_every_control(page)
    assert not serious_findings(page)
    # A link gives its reader the same numbers.
    shown, address = picture(page)[0], page.url
    page.goto("about:blank")
    page.goto(address)
    assert sorted(picture(page)[0].split()) == sorted(shown.split())  # ticks come in any order


def test_every_trap_asks_first_and_then_responds(page, visit):
    visit("/traps/sizing")
    for slug in TRAPS:
        expect(page).to_have_url(re.compile(f"/traps/{slug}$"))
        settle(page)
        expect(page.locator(".tiles")).to_have_count(0)
        page.locator(".question button").first.press("Enter")
        expect(page).to_have_url(re.compile("guess=a"))
        expect(tile(page, "True error")).to_be_visible()
        drive_every_control(page)
        assert not serious_findings(page), slug
        page.get_by_role("link", name="Next:").click()


def test_values_follow_the_reader_between_scenes(page, visit):
    visit("/split")
    enter(page, "samples", 200)
    expect(page).to_have_url(re.compile("samples=200"))
    for name in ("Traps", "Diagnose"):
        page.get_by_role("link", name=name, exact=True).click()
        settle(page)
    expect(page.locator("#samples")).to_have_value("200")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    press(page, "Copy link")
    expect(page.locator("#copy-link")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()").endswith("/diagnose?samples=200")
    press(page, "Reset")
    expect(page.locator("#samples")).to_have_value("90")


def test_undo_takes_back_confirmed_edits_but_not_in_a_field(page, visit):
    visit("/measure")
    recall = tile(page, "Recall")
    enter(page, "tp", 15)
    expect(recall).to_have_text("75.0%")
    # Leaving a field confirms it, and the button must see that edit.
    page.locator("#fn").fill("15")
    press(page, "Invert the positive class")
    expect(page.locator("#fp")).to_have_value("15")
    expect(page.locator("#tn")).to_have_value("15")
    address = page.url
    page.locator("#tp").press("Control+z")
    page.keyboard.press("Escape")
    settle(page)
    assert page.url == address
    page.locator("h1").click()
    page.keyboard.press("Control+z")
    expect(recall).to_have_text("50.0%")
    page.keyboard.press("Meta+z")
    expect(recall).to_have_text("75.0%")
    press(page, "Undo")
    expect(recall).to_have_text("90.0%")
    expect(page.locator("#tp")).to_have_value("45")
    expect(page.locator("#undo")).to_be_disabled()


def test_a_bad_value_is_answered_beside_its_control(page, visit):
    visit("/measure")
    enter(page, "fp", -3)
    expect(page.locator("#fp-control")).to_contain_text("Enter a whole number from 0 to 100,000.")
    expect(page.locator("#fp")).to_be_focused()
    expect(page.locator("#stage")).to_have_attribute("inert", "")
    assert "fp" not in page.url and not serious_findings(page)
    press(page, "Undo")
    expect(page.locator("#fp")).to_have_value("6")
    expect(page.locator("#fp-message")).to_be_empty()


def test_a_plot_can_be_dragged(page, visit):
    visit("/diagnose")
    box = page.get_by_role("img", name="Error against degree").bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 60)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"], box["y"] + 60, steps=8)
    page.mouse.up()
    expect(tile(page, "Verdict")).to_have_text("overfit")
    expect(page).to_have_url(re.compile("degree=18"))
    press(page, "Undo")
    expect(page.locator("#degree")).to_have_value("3")


def test_the_final_test_cannot_be_undone_or_repeated_cleanly(page, visit):
    visit("/diagnose")
    expect(page.locator(".legend").first).not_to_contain_text("test")
    press(page, "Final test")
    expect(page.locator(".legend").first).to_contain_text("test")
    expect(page.locator("#undo")).to_be_disabled()
    enter(page, "degree", 7)
    press(page, "Test again")
    expect(page.locator("#stage")).to_contain_text("This number is tainted")


def test_neither_back_nor_a_double_click_changes_a_used_test(page, visit):
    visit("/diagnose")
    for name in ("Split", "Diagnose"):
        page.get_by_role("link", name=name, exact=True).click()
        page.wait_for_url(re.compile(name.lower()))
        settle(page)
    page.get_by_role("button", name="Final test").dblclick(delay=80)
    expect(page.get_by_role("button", name="Test again")).to_be_disabled()
    score = tile(page, "Test MSE").inner_text()
    for _ in range(2):
        page.go_back()
        settle(page)
    expect(tile(page, "Test MSE")).to_have_text(score)
    expect(page.locator("#stage")).not_to_contain_text("tainted")
    press(page, "Reset")
    expect(tile(page, "Test MSE")).to_have_text("sealed")


@pytest.mark.parametrize(
    ("path", "field", "action"),
    [("/diagnose", "degree", "Final test"), ("/measure", "tp", "Invert the positive class")],
)
def test_no_action_runs_on_a_bad_value(page, visit, path, field, action):
    visit(path)
    page.locator(f"#{field}").fill("-1")
    press(page, action)  # the click is what confirms the value
    expect(page.get_by_role("button", name=action)).to_be_disabled()
    enter(page, field, 7)
    expect(page).to_have_url(re.compile(rf"{path}\?{field}=7$"))


def test_a_value_typed_before_following_a_link_goes_along(page, visit):
    visit("/split")
    page.locator("#samples").fill("200")
    page.get_by_role("link", name="Diagnose", exact=True).click()
    expect(page).to_have_url(re.compile(r"/diagnose\?samples=200"))
    page.go_back()
    expect(tile(page, "Train")).to_have_text("140")
    expect(page.locator("#samples")).to_have_value("200")


def test_the_matrix_follows_the_threshold_and_resets_alone(page, visit):
    visit("/measure?samples=200")
    enter(page, "threshold", 0)
    for cell, rows in {"tp": "50", "fp": "50", "fn": "0", "tn": "0"}.items():
        expect(page.locator(f"#{cell}")).to_have_value(rows)
    enter(page, "fn", 50)
    expect(tile(page, "Recall")).to_have_text("50.0%")
    expect(page.locator("#fp")).to_have_value("50")
    expect(page.locator("#threshold")).to_have_value("0.5")
    press(page, "Reset")
    expect(page).to_have_url(re.compile(r"/measure\?samples=200$"))


def test_a_finger_scrolls_over_a_plot_and_drags_across_it(chromium, server):
    with watched_page(chromium, viewport=NARROW, has_touch=True, is_mobile=True) as phone:
        phone.goto(f"{server.address}/diagnose")
        settle(phone)
        screen = phone.context.new_cdp_session(phone)
        plot = phone.get_by_role("img", name="Error against degree")

        def swipe(right, down):
            plot.evaluate("plot => plot.scrollIntoView({block: 'end'})")
            box, before = plot.bounding_box(), phone.evaluate("scrollY")
            x, y = box["x"] + 200, box["y"] + 60
            for step in range(21):
                finger = [{"x": x + right * step / 20, "y": y + down * step / 20}]
                kind = "touchMove" if step else "touchStart"
                screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": finger})
            screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
            settle(phone)
            return before - phone.evaluate("scrollY")

        assert swipe(120, 0) == 0
        expect(phone).to_have_url(re.compile("degree=1[678]"))
        degree = phone.locator("#degree").input_value()
        assert swipe(-20, 120) > 50
        assert phone.locator("#degree").input_value() == degree
        phone.get_by_role("button", name="Final test").dispatch_event("click")
        expect(phone.locator(".result")).to_be_in_viewport(ratio=1)
        phone.goto(f"{server.address}/split")
        tile(phone, "Test").scroll_into_view_if_needed()
        expect(phone.locator("#test")).to_be_in_viewport()


def test_a_stale_reply_is_dropped(page, visit):
    visit("/diagnose")
    held = []
    page.route(re.compile("degree=1$"), lambda route: held.append(route))
    slider = page.get_by_role("slider", name="Polynomial degree")
    slider.press("Home")
    slider.press("End")
    expect(tile(page, "Verdict")).to_have_text("overfit")
    assert held
    for route in held:
        with page.expect_request_finished():
            route.continue_()
    page.wait_for_timeout(300)  # time for the stale reply to do harm, if it could
    assert page.url.endswith("degree=18")
    assert tile(page, "Verdict").inner_text() == "overfit" and slider.input_value() == "18"


def test_pages_suit_a_dark_phone(chromium, server):
    paths = ["/split", "/measure", "/diagnose", "/traps/sizing?guess=a", "/data/table"]
    with watched_page(chromium, viewport=NARROW, color_scheme="dark") as phone:
        phone.request.get(server.link)
        for path in paths:
            phone.goto(server.address + path)
            settle(phone)
            assert not scrolls_sideways(phone) and not serious_findings(phone), path


def test_dropped_predictions_keep_their_names_as_text(page, visit):
    visit("/data/predictions")
    rows = [f"{MARKUP}yes,0.9,9", f"{MARKUP}yes,0.4,8", "'no,0.6,2", "'no,0.1,1"]
    text = "\n".join([f"{MARKUP},p{MARKUP},margin", *rows])
    dropped = page.evaluate_handle(
        """([name, text]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], name));
            return transfer;
        }""",
        [f"{MARKUP}.csv", text],
    )
    page.dispatch_event(".file label", "drop", {"dataTransfer": dropped})
    page.get_by_label("True class").select_option(MARKUP)
    page.get_by_label("High scores mean").select_option(f"{MARKUP}yes")
    expect(tile(page, "Recall")).to_have_text("50.0%")
    enter(page, "threshold", 0.3)
    expect(tile(page, "Recall")).to_have_text("100.0%")
    expect(page.get_by_role("cell", name=f"predicted {MARKUP}yes")).to_be_visible()
    expect(page.locator("#board script, td b, th b, option b")).to_have_count(0)
    page.get_by_label("Score", exact=True).select_option("margin")
    expect(page.locator("#stage")).to_contain_text("Which class do high values of margin")
    page.get_by_label("High scores mean").select_option(f"{MARKUP}yes")
    expect(tile(page, "Accuracy")).to_have_text("100.0%")
    assert not serious_findings(page)


def test_an_upload_shows_itself_and_can_be_cancelled(page, visit, penguins):
    visit("/data/table")
    page.route(re.compile("/data/upload"), lambda route: None)  # it never arrives
    page.locator("#file").set_input_files(penguins)
    expect(page.locator("#sending")).to_contain_text("Sending penguins.csv")
    press(page, "Cancel")
    expect(page.locator("#sending")).to_be_hidden()
    assert "file=" not in page.url


def test_a_whole_job_with_a_second_tab_that_falls_behind(page, visit, tmp_path):
    random = np.random.default_rng(0)
    x = random.normal(size=(150, 3))
    y = x[:, 0] + random.normal(size=150)
    rows = np.column_stack([x, y + random.normal(0, 0.01, 150), y])
    header = f"a,b,c,leak{MARKUP},y{MARKUP}"
    np.savetxt(tmp_path / "t.csv", rows, "%.4g", ",", header=header, comments="")
    visit("/data/table")
    page.locator("#file").set_input_files(tmp_path / "t.csv")
    page.get_by_label("Column to predict").select_option("a")
    page.get_by_label("Use of b").select_option("drop")
    expect(page).to_have_url(re.compile("=drop"))
    page.get_by_label("Column to predict").select_option(f"y{MARKUP}")
    expect(page.get_by_label("Use of b")).to_have_value("")
    page.get_by_label("Models").select_option("linear")
    press(page, "Run")
    report, final = page.locator(".document"), page.get_by_role("button", name="Final test…")
    expect(report.locator(".verdict").first).to_contain_text(f"leak{MARKUP}")
    expect(final).to_be_disabled()
    expect(report).to_contain_text(f"“leak{MARKUP}: drop”")
    page.get_by_role("group", name=f"leak{MARKUP}").get_by_text("No, drop it").click()
    expect(page.locator("#stage")).to_contain_text("before your changes")
    press(page, "Run")
    final.click()
    expect(page.locator("#stage")).to_contain_text("cannot be undone")

    # While this tab is about to test, and a third is about to save, another runs something else.
    with page.context.new_page() as other, page.context.new_page() as saving:
        for tab in (saving, other):
            tab.goto(page.url)
        other.get_by_text("Columns and their use").click()
        other.get_by_label("Use of c").select_option("drop")
        expect(other.locator("#stage")).to_contain_text("before your changes")
        expect(other.get_by_label("Use of c")).to_be_visible()
        press(other, "Run")
        expect(other.locator(".document")).to_contain_text("2 features")
        saving.get_by_role("link", name="Save this report").click()
        expect(saving.locator("#stage")).to_contain_text("Nothing was saved")
    press(page, "Use the test")
    expect(page.locator("#stage")).to_contain_text("nothing was done")
    expect(report).to_contain_text("2 features")
    expect(report).to_contain_text("still sealed")

    final.click()
    press(page, "Use the test")
    expect(page.locator(".bar")).to_contain_text("Looked at once")
    assert not serious_findings(page)
    with page.expect_download() as saved:
        page.get_by_role("link", name="Save this report").click()
    document = saved.value.path().read_text()
    assert "&lt;/script&gt;&lt;b&gt;" in document and MARKUP not in document
    assert "used once" in document and "--drop c" in document
    page.get_by_text("Predict or test new rows").click()
    page.locator("#rows").set_input_files(tmp_path / "t.csv")
    press(page, "Predict")
    with page.expect_download() as saved:
        page.get_by_role("link", name="Save the predictions").click()
    predicted = np.loadtxt(saved.value.path(), skiprows=1)
    assert np.corrcoef(predicted, x[:, 0])[0, 1] > 0.9
