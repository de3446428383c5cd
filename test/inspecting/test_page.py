"""esimd-inspect's page, in a real browser with a small window."""

import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from esimd_lower._inspect import page
from esimd_lower._inspect.figures import Kernel, Line, Place, Step
from inspecting.programs import COSTLY, STUBBORN, costly, inspect, kernels, line_of, profile_of, stubborn
from support.building import build_program

pytestmark = pytest.mark.slow

LIT = '[aria-selected="true"]'


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium") or "chromium")


@pytest.fixture
def tab(browser):
    """It may load nothing but its own file, and must have no error."""
    tab, problems = browser.new_page(viewport={"width": 1280, "height": 720}), []
    tab.on("pageerror", lambda error: problems.append(error))
    tab.on("request", lambda request: ".html" in request.url or problems.append(request.url))
    yield tab
    tab.close()
    assert problems == []


@pytest.fixture(scope="module")
def page_of(tmp_path_factory):
    made = {}

    def address(*arguments):
        if arguments not in made:
            made[arguments] = tmp_path_factory.mktemp("page") / "out.html"
            inspect(*arguments, "--html", made[arguments])
        return made[arguments].as_uri()

    return address


def open_kernel(tab, name):
    tab.locator("tbody td:first-child", has_text=name).click()


def picked_line(tab):
    return int(tab.inner_text(f"#source {LIT} .number"))


def test_a_kernel_that_spills(tab, page_of):
    tab.goto(page_of(costly()))
    tab.get_by_role("button", name="spilled bytes").press("Enter")
    tab.locator("tbody").press("Home")
    assert tab.inner_text("#name") == "Sums<256> on dg2"
    assert '</script><img src=x onerror="document' in tab.inner_text("#source") and tab.title() != "run"
    tab.click("#advice button")
    lines = {item["line"]: item for item in kernels(costly())["Sums<256>"]["lines"]}
    spilling, lit = line_of(COSTLY, "large-registers"), tab.locator(f"#assembly {LIT}")
    assert lit.count() == lines[spilling]["instructions"] and lines[spilling]["spills"]
    tab.locator("#source").press("ArrowUp")
    assert lit.count() == lines[spilling - 1]["instructions"]
    tab.locator("#assembly").press("Home")
    assert "operator()" in tab.inner_text(f"#source {LIT}")
    colour = "getComputedStyle(document.body).backgroundColor"
    light = tab.evaluate(colour)
    tab.emulate_media(color_scheme="dark")
    assert tab.evaluate(colour) != light


def test_nothing_is_cut_off_or_squeezed_out(tab, page_of):
    tab.goto(page_of(costly(), "--device=bmg", "--diff=dg2"))
    last = tab.locator("tbody tr:first-child td:last-child").bounding_box()
    assert last["x"] + last["width"] <= 1280
    assert all(tab.locator(pane).bounding_box()["height"] > 300 for pane in ("#source", "#assembly"))


@pytest.mark.parametrize(
    ("source", "name", "kind"),
    [
        (COSTLY, "Sums<256>", "large-registers"),
        (COSTLY, "Picks<1>", "could-be-block"),
        (COSTLY, "Squares<long>", "emulated-arithmetic"),
        (COSTLY, "Keeps<512>", "private-memory"),
        (STUBBORN, "Lanes<true>", "lane-by-lane"),
        (STUBBORN, "Scalars<true>", "scalar-loads"),
        (STUBBORN, "Bytes<true>", "narrow-message"),
    ],
)
def test_advice_leads_to_its_line(tab, page_of, source, name, kind):
    tab.goto(page_of(costly()) if source is COSTLY else page_of(stubborn(), "--device=bmg"))
    open_kernel(tab, name)
    tab.click("#advice button")
    assert picked_line(tab) == line_of(source, kind) and kind in tab.inner_text(f"#source {LIT} .badge")


def test_the_plot_has_the_tables_peak_and_leads_to_a_line(tab, page_of):
    tab.goto(page_of(costly()))
    for name, kernel in kernels(costly()).items():
        open_kernel(tab, name)
        peak = f"{kernel['peak_pressure']} of 128"
        assert peak in tab.inner_text(f"tbody {LIT}")
        assert re.match(
            rf"{peak} registers are live \(the peak\) .* costly.cpp:\d+", tab.inner_text("#legend")
        )
        assert tab.locator("#pressure polygon").bounding_box()["height"] > 30
    plot, at_peak = tab.locator("#pressure"), tab.inner_text("#legend")
    plot.hover(position={"x": 1, "y": 20})
    assert tab.inner_text("#legend") != at_peak
    plot.click()
    assert tab.inner_text("#legend").endswith(f"costly.cpp:{picked_line(tab)}")
    plot.press("Home"), plot.press("ArrowRight")
    assert "at instruction 2," in tab.inner_text("#legend") and "operator()" in tab.inner_text(
        f"#source {LIT}"
    )


def test_a_diff_of_devices_names_sides_verdicts_and_lines(tab, page_of):
    tab.goto(page_of(costly(), "--device=bmg", "--diff=dg2"))
    assert tab.inner_text("#sides") == "From dg2 → to bmg"
    open_kernel(tab, "Sums<256>")
    assert re.search(r"\d+ → 0\s+better", tab.inner_text(f"tbody {LIT}"))
    change = tab.locator("#changed-lines button").first
    change.click()
    assert change.inner_text().startswith(f"costly.cpp:{picked_line(tab)}: instructions")
    assert tab.locator("#changed-messages li").count() and tab.locator("#assembly .removed").count()
    tab.uncheck("#edits")
    assert not tab.locator("#assembly .removed").count()


def test_a_diff_with_new_and_removed_kernels(tab, page_of):
    tab.goto(page_of(stubborn("-DEXTRA=Come"), "--device=bmg", "--diff", stubborn("-DEXTRA=Go")))
    assert sorted(tab.locator("tbody .badge").all_inner_texts()) == ["gone", "new"]
    open_kernel(tab, "Come")
    assert tab.inner_text("#state") == f"Only in {stubborn('-DEXTRA=Come')}."
    assert "accessor" in tab.inner_text(f"tbody {LIT}")  # beside its 0 bytes of SLM


def test_a_profile_ranks_lines_and_marks_waste(tab, page_of):
    tab.goto(page_of(stubborn(), "--device=bmg", "--profile", profile_of(stubborn())))
    open_kernel(tab, "Scalars<true>")
    tab.click("#waste button")
    assert picked_line(tab) == line_of(STUBBORN, "scalar-loads")
    assert tab.locator("#source .remark.waste").first.inner_text() == "used 6%"
    open_kernel(tab, "Lanes<true>")
    shares = [int(re.search(r"(\d+)%", text)[1]) for text in tab.locator("#hottest li").all_inner_texts()]
    assert shares == sorted(shares, reverse=True) and sum(shares) > 95
    assert "probably bound by" in tab.inner_text("#model") and "A model" in tab.inner_text("#facts")


def test_a_kernel_in_several_files_and_its_address(tab, page_of):
    tab.goto(page_of(stubborn(), "--device=bmg"))
    open_kernel(tab, "Lanes<true>")
    assert sorted(tab.locator("#source .title").all_inner_texts()) == ["stubborn.cpp", "stubborn.hpp"]
    assert "one trip has" in tab.inner_text("#loops")
    open_kernel(tab, "Bytes<false>")
    tab.locator("#source [data-place]", has_text="overaligned").click()
    tab.reload()
    assert tab.inner_text("#name") == "Bytes<false> on bmg" and "overaligned" in tab.inner_text(
        f"#source {LIT}"
    )


def test_the_filter_takes_names_as_they_are_shown(tab, page_of):
    tab.goto(page_of(stubborn("-DEXTRA=Come"), "--device=bmg", "--diff", stubborn("-DEXTRA=Go")))
    for shown in tab.locator("tbody tr:not(:has(.badge)) td:first-child").all_inner_texts():
        tab.fill("#filter", shown)
        assert tab.locator("tbody tr:visible").count() == 1 and tab.is_hidden("#empty")
    tab.fill("#filter", "nothing")
    assert tab.is_visible("#empty")


def test_input_without_lines(tab, page_of):
    tab.goto(page_of(build_program(STUBBORN, "-O2", driver="esimd-c++"), "--device=bmg"))
    assert "Build with -g" in tab.inner_text("#source")
    tab.locator("#pressure").click()
    assert tab.locator(f"#assembly {LIT}").count() == 1


@pytest.fixture
def many(tab, tmp_path):
    """200 kernels, whose two lines take turns in runs of 10 instructions."""
    steps = [Step("nop", Place("gone.cpp", 1 + number // 10 % 2)) for number in range(820)]
    lines = [Line("gone.cpp", line, 410, 0, 0, None) for line in (1, 2)]
    all = [
        Kernel(f"k{n}", f"<b>{n}", "bmg", 820, 1, 128, None, *[0] * 6, {}, lines, steps) for n in range(200)
    ]
    (tmp_path / "out.html").write_text(page.as_html("<i>", all, None))
    tab.goto((tmp_path / "out.html").as_uri())
    return tab


def test_only_one_of_many_kernels_is_drawn(many):
    assert (many.locator("tbody tr").count(), many.locator("#assembly > div").count()) == (200, 820)
    many.fill("#filter", ">199")
    assert (
        many.locator("tbody tr:visible td").first.inner_text() == "<b>199" and many.inner_text("h1") == "<i>"
    )


def test_sorting_and_opening_start_at_the_top(many):
    def scrolled(pane):
        return many.locator(pane).evaluate("pane => pane.scrollTop")

    many.locator("#assembly").press("End")
    assert scrolled("#assembly")
    many.locator("tbody").press("End")
    assert scrolled("#overview") and not scrolled("#assembly")
    many.get_by_role("button", name="instructions", exact=True).click()
    assert not scrolled("#overview")


def test_stepping_through_the_runs_of_a_line(many):
    many.locator("#source [data-place]").first.click()
    for button, run in [("#next", 2), ("#previous", 1), ("#previous", 41)]:
        many.click(button)
        assert many.inner_text("#runs").startswith(f"Run {run} of 41")
        assert many.locator("#assembly .current").evaluate("row => row.step") == 20 * (run - 1)
