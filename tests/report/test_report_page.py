"""The HTML report, in a real browser."""

import shutil
from pathlib import Path

import pytest
import report_samples as samples

from verif.report import FORMATS


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs Chromium on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser):
    """Opens the report of some results. It must raise no error, open no dialog and fetch nothing."""
    page, surprises = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: surprises.append(error))
    page.on("dialog", lambda dialog: (surprises.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.is_navigation_request() or surprises.append(request.url))

    def show(results):
        file = Path("report.html").absolute()
        file.write_text(FORMATS["html"](results), encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield show
    page.close()
    assert not surprises


def test_the_overview_lists_and_filters_results(show):
    page = show(samples.everything())
    assert page.title() == "verif: 1 proved, 4 refuted, 1 unknown, 1 error"
    assert page.locator("#results tbody tr").count() == 7
    page.fill("#filter", "GOOD")
    assert page.locator("#results tbody tr:visible").inner_text().split()[:4] == ["proved", "good", "size", "1..64,"]
    assert page.locator(".result:visible").count() == 0


def test_memory_shows_expected_actual_and_writer(show):
    page = show([samples.short_fill()])
    assert page.locator(".expected.wrong").all_inner_texts() == ["07"]
    assert page.locator(".actual.wrong").all_inner_texts() == ["00"]
    assert "".join(page.locator(".cell.by:not(.outside)").all_inner_texts()) == "11111111····"
    assert f"fill.S:{samples.STORE_LINE}, worker 0" in page.inner_text(".key")


def test_a_matrix_and_registers_are_drawn(show):
    page = show([samples.short_fill(6, columns=3), samples.fragment()])
    assert page.locator("#r0 .actual.cell").all_inner_texts() == [*"777770"]
    assert page.inner_text("#r1 .actual.wrong") == "10 (0xa)"


def test_the_trace_steps_with_buttons_keys_and_memory(show):
    page = show([samples.overrun()])
    assert page.inner_text("output") == "step 8 of 8"
    assert page.is_disabled("text=Next")
    assert page.get_attribute(".actual.accessed", "data-address") == str(samples.OUT + 8)
    assert page.locator(".actual.wrong").all_inner_texts() == ["07", "00", "00", "00"]
    page.click("text=Back")
    assert "brnzdec" in page.inner_text(".excerpt .current")
    assert page.locator(".cell.stored").count() == 0
    page.press(".steps", "Home")
    page.press(".steps", "ArrowDown")
    assert page.inner_text("output") == "step 2 of 8"
    page.click(f".actual[data-address='{samples.OUT}']")
    assert page.inner_text("output") == "step 4 of 8"
    assert page.locator(".cell.actual.stored").all_inner_texts() == ["07", "00", "00", "00"]
    assert "// a remark <b>in the source</b>" in page.inner_text(".excerpt .current")


def test_source_is_shaded_by_the_chosen_spec(show):
    wrong = samples.short_fill()
    proof = samples.proved(reached={"fill.S": [samples.UNUSED_LINE]}, sha256=wrong.sha256)
    proof.path = "fill.S"
    page = show([wrong, proof])

    def shaded():
        return [int(line.get_attribute("data-n")) for line in page.locator("#sources .reached").all()]

    assert shaded() == [2, 7, 8, 12, 13, samples.UNUSED_LINE]
    page.click("a[data-result='1']")
    assert shaded() == [samples.UNUSED_LINE]


def test_a_source_that_changed_is_left_out(show):
    result = samples.short_fill()
    Path("fill.S").write_text("something else\n")
    page = show([result])
    assert "has changed since the run" in page.inner_text("#sources")
    assert "something else" not in page.content()


def test_markup_stays_text(show):
    page = show(samples.hostile())
    assert "<script>alert(1)</script>" in page.inner_text("#r0 h2")
    assert page.locator("script").count() == 1


def test_it_follows_the_colour_scheme_and_fits_a_phone(show):
    page = show(samples.everything())
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
