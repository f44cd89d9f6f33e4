"""What pytest --lifetimes finds, and how it says so."""

import json
import subprocess
import sys

import pytest

import cli
import planted_suite

TWO = """
    def test_clean():
        faults.use_block(8)

    def test_leaks():
        faults.lose_block(40)
"""


def report_in(folder):
    return json.loads((folder / "run.json").read_text())


@pytest.mark.parametrize("options", [(), ("-n", 2)])
def test_exactly_the_faulty_tests_fail(faults, tmp_path, options):
    planted_suite.copy_to(tmp_path)
    result = cli.run_pytest(tmp_path, *planted_suite.OPTIONS, *options, path=[faults])
    planted_suite.assert_exactly_the_faults_fail(result.out, tmp_path)
    assert result.status == 1


def test_a_stripped_library_is_named_in_python_until_its_debug_file_is_there(tmp_path):
    planted_suite.build_extension(sys.executable, tmp_path, optimisation="-O2")
    (tmp_path / "test_it.py").write_text(
        "import faults\ndef test_one(): faults.lose_chain(1)\n"
        "def test_other(): faults.lose_block_elsewhere(8)\n"
    )
    for words in ("--only-keep-debug faults.so faults.debug", "--strip-all faults.so"):
        subprocess.run(["objcopy", *words.split()], cwd=tmp_path, check=True)
    out = cli.run_pytest(tmp_path, "--lifetimes").out
    assert "made at   faults.lose_chain (faults.so+0x" in out
    assert out.count("with -g") == 1
    link = ["objcopy", "--add-gnu-debuglink=faults.debug", "faults.so"]
    subprocess.run(link, cwd=tmp_path, check=True)
    out = cli.run_pytest(tmp_path, "--lifetimes").out
    assert "| void** link = allocate(16);" in out
    assert "with -g" not in out


@pytest.mark.parametrize("optimisation", ["-O0", "-O3"])
def test_the_compilers_options_change_nothing(tmp_path, optimisation):
    planted_suite.build_extension(sys.executable, tmp_path, optimisation=optimisation)
    planted_suite.copy_to(tmp_path)
    result = cli.run_pytest(tmp_path, *planted_suite.OPTIONS, PYTHONDEVMODE=1)
    planted_suite.assert_exactly_the_faults_fail(result.out, tmp_path)


def test_one_cause_is_one_finding_that_only_its_first_test_prints(suite, tmp_path):
    source = """
        @pytest.mark.parametrize("size", [10, 20, 30])
        def test_leaks(size):
            faults.lose_block(size)
    """
    output = suite(source, "--lifetimes", "--lifetimes-json=run.json").out
    (finding,) = report_in(tmp_path)["findings"]
    assert finding["failing_cases"] == [
        f"test_mine.py::test_leaks[{size}]" for size in (10, 20, 30)
    ]
    # In CI, pytest repeats each failure whole in its summary.
    failures, _, summary = output.partition("short test summary")
    assert "3 failed" in summary
    assert failures.count("made at   lose_block (faults.so, faults.c:") == 1
    assert failures.count("see       test_mine.py::test_leaks[10]") == 2


@pytest.mark.parametrize("order", [("holds", "exempt"), ("exempt", "holds")])
def test_the_miscount_of_an_exempt_test_is_not_put_down_to_its_neighbour(suite, order):
    bodies = {"holds": "HELD.append(faults.Holder(KEPT))", "exempt": "faults.keep_argument(KEPT)"}
    source = "KEPT, HELD = [1], []\n" + "".join(
        f"@pytest.mark.lifetimes({name == 'holds'})\ndef test_{name}(): {bodies[name]}\n"
        for name in (order[1], *order)
    ).replace(f"test_{order[1]}", "test_first", 1)
    result = suite(source, "--lifetimes")
    assert result.status == 0, result.out
    assert "3 passed" in result.out


def test_nor_to_a_test_whose_object_dies_in_the_exempt_one(suite):
    source = """
        KEPT, HELD = [1], []
        def test_holds():
            HELD.append(faults.Holder(KEPT))
            HELD.append(faults.Holder(HELD))
        @pytest.mark.lifetimes(False)
        def test_exempt():
            HELD.clear()
            faults.keep_argument(KEPT)
        def test_last(): faults.use_block(1)
    """
    result = suite(source, "--lifetimes")
    assert (result.status, "3 passed" in result.out) == (0, True), result.out


def test_a_test_may_have_several_findings_and_fail_by_itself_too(suite):
    source = """
        KEPT = []
        def test_all():
            faults.lose_block(10)
            faults.keep_argument(KEPT)
            assert False, "its own words"
    """
    output = suite(source, "--lifetimes").out
    parts = ("its own words", "error[heap-growth]", "error[owner-leak]", "1 failed in")
    assert [part for part in parts if part not in output] == []


def test_what_is_lost_after_its_test_was_reported_still_fails_that_test(suite):
    source = """
        @pytest.fixture(scope="module")
        def handle():
            return faults.open_handle(64)
        def test_first(handle): pass
        def test_second(): faults.use_block(1)
    """
    result = suite(source, "--lifetimes", "--maxfail=5")
    assert result.status == 1
    assert "ERROR test_mine.py::test_first - error[heap-growth] faults.open_handle" in result.out


@pytest.mark.parametrize(
    ("call", "rule"),
    [
        ("hold_block(100)", "heap-growth"),
        ("hold_descriptor()", "handle-growth"),
        ("hold_in_ring(9)", None),
    ],
)
def test_only_what_keeps_being_held_is_a_warning(suite, tmp_path, call, rule):
    source = f"""
        @pytest.mark.parametrize("number", range(100))
        def test_holds(number):
            faults.{call}
    """
    assert suite(source, "--lifetimes", "--lifetimes-json=run.json").status == 0
    found = [(one["severity"], one["rule"]) for one in report_in(tmp_path)["findings"]]
    assert found == ([("warning", rule)] if rule else [])


def test_without_the_option_only_marked_tests_are_checked(suite):
    assert "= lifetimes =" not in suite(TWO).out
    marked = TWO + "\n    @pytest.mark.lifetimes\n    def test_marked(): faults.lose_block(8)"
    for options in [("--strict-markers",), ("-n", 2)]:
        output = suite(marked, *options).out
        assert "1 checked: 0 clean, 1 failing" in output
        assert "1 failed, 2 passed" in output


def test_selection_and_early_stops_work(suite):
    assert suite(TWO, "--lifetimes", "-k", "clean").status == 0
    more = TWO + "\n    def test_last(): raise SystemExit"
    assert "1 failed, 1 passed in" in suite(more, "--lifetimes", "-x").out
    assert "1 checked: 0 clean, 1 failing" in suite(more, "--lifetimes", "--lf").out
    assert "1 failed" in suite(TWO, "--lifetimes", "-p", "no:cacheprovider", "--strict-config").out


def test_only_the_chosen_extensions_are_checked(suite):
    assert suite(TWO, "--lifetimes", "--lifetimes-module=faults").status == 1
    result = suite(TWO, "--lifetimes", "--lifetimes-module=fautls")
    assert (result.status, "no test has imported an extension named fautls" in result.out) == (
        3,
        True,
    )


def test_an_extension_that_a_test_imports_is_checked(faults, write, tmp_path):
    write("test_late.py", "def test_late():\n    import faults\n    faults.lose_block(8)")
    assert (
        "1 checked: 0 clean, 1 failing"
        in cli.run_pytest(tmp_path, "--lifetimes", path=[faults]).out
    )


def test_an_extension_that_its_package_has_replaced_is_checked(faults, write, tmp_path):
    source = """
        import sys
        import faults as _native
        sys.modules["faults"] = sys.modules[__name__]
    """
    write("wrapper/__init__.py", source)
    write("test_own.py", "import wrapper\ndef test_leaks(): wrapper._native.lose_block(8)")
    options = ("--lifetimes", "--lifetimes-module=faults")
    assert "1 checked: 0 clean, 1 failing" in cli.run_pytest(tmp_path, *options, path=[faults]).out


def test_calls_through_ctypes_are_checked(suite):
    source = """
        import ctypes
        def test_leaks():
            ctypes.CDLL(None).malloc(40)
    """
    assert "40 B lost" in suite(source, "--lifetimes").out


def test_a_suite_without_native_calls_says_so(suite):
    result = suite("def test_plain(): pass", "--lifetimes")
    assert (result.status, "no test called a checked extension" in result.out) == (0, True)


def test_another_malloc_is_checked_alike(suite):
    libraries = [*cli.ROOT.glob("build/env/toolchain/lib/libjemalloc.so.2"), "libjemalloc.so.2"]
    output = suite(TWO, "--lifetimes", LD_PRELOAD=libraries[0]).out
    assert ("1 clean, 1 failing" in output, "not checked:" in output) == (True, False)


def test_with_a_sanitizer_no_test_runs(suite):
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    result = suite(TWO, "--lifetimes", LD_PRELOAD=runtime, ASAN_OPTIONS="detect_leaks=0")
    assert (result.status, "a sanitizer is loaded" in result.out) == (3, True)
    assert "passed" not in result.out


def test_the_reports_are_those_of_run(suite, tmp_path):
    names = {"json": "run.json", "sarif": "run.sarif", "markdown": "run.md", "html": "run.html"}
    suite(TWO, "--lifetimes", *(f"--lifetimes-{kind}={name}" for kind, name in names.items()))
    for name in names.values():
        assert "test_mine.py::test_leaks" in (tmp_path / name).read_text()
    (result,) = json.loads((tmp_path / "run.sarif").read_text())["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].endswith(
        "faults.c"
    )

    suite(TWO.replace("lose_block", "use_block"), "--lifetimes", "--lifetimes-json=mended.json")
    better = cli.command("compare", "run.json", "mended.json", cwd=tmp_path)
    worse = cli.command("compare", "mended.json", "run.json", cwd=tmp_path)
    assert (better.status, "0 new, 1 fixed" in better.out) == (0, True)
    assert (worse.status, "1 new, 0 fixed" in worse.out) == (1, True)


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--lifetimes-baseline=absent.toml", "there is no baseline"),
        ("--lifetimes-json=test_mine.py", "would be overwritten"),
    ],
)
def test_a_bad_file_is_a_usage_error(suite, option, words):
    result = suite(TWO, "--lifetimes", option)
    assert (result.status, words in result.err) == (4, True)


def test_a_baseline_accepts_old_leaks_alone(suite, tmp_path):
    assert suite(TWO, "--lifetimes-update-baseline").status == 0
    assert "1 clean, 0 failing, 1 known" in suite(TWO, "--lifetimes").out
    worse = suite(TWO + "        faults.lose_block_elsewhere(8)", "--lifetimes")
    assert (worse.status, "error[heap-growth] faults.lose_block " in worse.out) == (1, False)

    mended = TWO.replace("lose_block", "use_block")
    baseline = tmp_path / "lifetime-check-baseline.toml"
    suite(mended, "--lifetimes-update-baseline", "-k", "clean")
    assert 'id = "test_mine.py::test_leaks"' in baseline.read_text()
    assert "removed, as it no longer occurs" in suite(mended, "--lifetimes-update-baseline").out
    assert "[[finding]]" not in baseline.read_text()


@pytest.mark.parametrize("name", ["baseline-2-suite.toml", "baseline-3.toml"])
def test_a_stored_baseline_accepts_what_it_did(suite, name):
    source = """
        KEPT = []
        def test_block(): faults.lose_block(1000)
        def test_object(): faults.keep_argument([1])
        def test_reference(): faults.keep_argument(KEPT)
        def test_descriptor(): faults.hold_descriptor()
    """
    option = f"--lifetimes-baseline={cli.ROOT / 'tests/stored' / name}"
    assert suite(source, "--lifetimes", option).status == 0
    assert suite(source.replace("1000", "2000"), "--lifetimes", option).status == 1
