"""The HTML report in Firefox."""

import json
import re
import shutil
import sys
from pathlib import Path

import planted_programs
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

import cli
import planted_suite

GOLDEN = cli.ROOT / "tests/golden/run.json"


def start_firefox(dark):
    options = webdriver.FirefoxOptions()
    options.add_argument("--headless")
    options.set_preference("layout.css.prefers-color-scheme.content-override", 0 if dark else 1)
    options.set_preference("network.dns.disabled", True)
    # conda-forge's `firefox` is a script, and the program does not find the GTK beside it.
    driver = Path(shutil.which("geckodriver"))
    options.binary_location = str(driver.parent / "FirefoxApp/firefox")
    env = cli.environment({"LD_LIBRARY_PATH": driver.parent.parent / "lib"})
    browser = webdriver.Firefox(options, webdriver.FirefoxService(str(driver), env=env))
    browser.set_window_size(1150, 1300)
    return browser


@pytest.fixture(scope="module")
def browser():
    with start_firefox(dark=False) as started:
        yield started


@pytest.fixture
def show(browser, tmp_path):
    def open_page(*command, on=browser):
        cli.command(*command, "--html", tmp_path / "page.html")
        on.get((tmp_path / "page.html").as_uri())
        return lambda selector: on.find_elements(By.CSS_SELECTOR, selector)

    return open_page


def texts(elements):
    return [element.get_attribute("textContent") for element in elements]


def test_the_verdict_and_the_findings_come_first(show, browser):
    find = show("run", "reference", "reference:missed-release-empty")
    assert texts(find("h1")) == ["failed: 1 error, 0 warnings"]
    assert texts(find("h2"))[:2] == ["Causes", "Targets and paths"]
    assert "no elements, NULL data" in find("#findings")[0].text
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def test_a_finding_has_a_timeline_and_plots_with_units(show):
    find = show("run", "reference:missed-release-view")
    rows = find(".timeline tr")
    assert texts(find(".timeline th")) == ["step", "t", "v", "deleter calls", ""]
    assert [len(row.find_elements(By.CLASS_NAME, "holder")) for row in rows[1:]] == [1, 2, 1, 1, 0]
    labels = texts(find("#findings svg > text"))
    assert {"iterations", "RSS growth (MiB)", "heap growth (MiB)"} <= set(labels)
    heights = [
        float(point.get_attribute("cy")) for point in find("#findings svg:last-child circle")
    ]
    assert len(heights) == 65
    assert heights == sorted(set(heights), reverse=True)


def test_the_matrix_and_the_controls_filter_the_cases(show):
    find = show("run", "reference", "reference:crash")
    cell = find("#matrix .cell.failed")[0]
    cell.click()
    Select(find("#cases select")[0]).select_by_visible_text("failed")
    shown = texts(find("#cases code"))
    assert cell.text.startswith(f"dlpack-legacy\n{len(shown)} failed")
    assert all(re.fullmatch("reference:crash/dlpack-legacy/.*/null-deleter", id) for id in shown)
    cell.click()
    find("#cases input")[0].send_keys("/drop/")
    assert find("#count")[0].text.startswith("2 of ")


def test_a_targets_words_stay_text(show):
    find = show("report", GOLDEN)
    assert "</script><b>" in texts(find("#coverage"))[0]
    assert find("b") == []


def test_dark_mode_inverts_the_page(show):
    def brightness(find):
        return int(re.search(r"\d+", find("body")[0].value_of_css_property("background-color"))[0])

    with start_firefox(dark=True) as dark:
        assert brightness(show("report", GOLDEN, on=dark)) < 50 < brightness(show("report", GOLDEN))


def test_100_000_cases_make_a_small_page(show, tmp_path):
    report = json.loads(GOLDEN.read_text())
    case = next(
        case for case in report["cases"] if case["status"] == "passed" and "loop" not in case
    )
    names = [f"t{number}" for number in range(100_000)]
    report["tensors"] += [report["tensors"][0] | {"name": name} for name in names]
    report["cases"] += [case | {"tensor": name} for name in names]
    find = show("report", cli.save(report, tmp_path / "large.json"))
    assert f"of {len(report['cases']):,} cases" in find("#count")[0].text
    assert len(find("*")) < 3000
    assert (tmp_path / "page.html").stat().st_size < 4_000_000
    find("#cases input")[0].send_keys("/t99999")
    assert find("#count")[0].text.startswith("1 of ")


def test_a_suite_of_10_000_tests_opens_on_its_causes(show, tmp_path):
    planted_suite.build_extension(sys.executable, tmp_path)
    (tmp_path / "test_it.py").write_text(
        "import faults\ndef test_block(): faults.lose_block(8)\n"
        "def test_chain(): faults.lose_chain(2)\n"
    )
    cli.run_pytest(tmp_path, "--lifetimes", "--lifetimes-json=run.json")
    report = json.loads((tmp_path / "run.json").read_text())
    names = [f"test_it.py::test_chain[{number}]" for number in range(9998)]
    report["cases"] += [report["cases"][1] | {"test": name} for name in names]
    report["findings"][1]["failing_cases"] += names
    find = show("report", cli.save(report, tmp_path / "large.json"))
    assert texts(find("h2"))[:3] == ["Causes", "Files", "Tests"]
    closed = find("#findings .card")[1].text
    assert "void** link = allocate(16);" in closed
    assert "test_it.py::test_chain, and 9,998 more" in closed
    assert find("#count")[0].text.startswith("10,000 of 10,000 tests")
    assert len(find("*")) < 3000


def test_a_watched_program_has_plots_over_time(show, tmp_path):
    planted_programs.run_step(sys.executable, tmp_path, "", "in_a_global")
    find = show("report", tmp_path / "watched.json")
    assert {"seconds", "held (MiB)"} <= set(texts(find("#findings svg > text")))
    assert {"RSS (MiB)", "heap (MiB)"} <= set(texts(find("#over-time svg > text")))
    heights = [float(point.get_attribute("cy")) for point in find("#findings circle")]
    assert heights == sorted(heights, reverse=True) != heights[::-1]


def test_several_runs_and_a_comparison(show, tmp_path):
    old, new = (cli.run("reference:heap-growth", only=["*legacy/drop/vector"]) for _ in range(2))
    new.report["findings"][0]["function"] = "other"
    files = cli.save(old.report, tmp_path / "old.json"), cli.save(new.report, tmp_path / "new.json")
    find = show("report", *files)
    assert texts(find("#versions td"))[2:4] == ["1 failing, 104 B per exchange", "not seen"]
    assert len(find("#growth-across-versions polyline")) == 4
    find = show("compare", *files)
    assert texts(find("h1"))[0].startswith("regression: 1 new, 1 fixed")
    assert texts(find("#new .badge, #fixed .badge")) == [
        "error · heap-growth",
        "fixed · heap-growth",
    ]
