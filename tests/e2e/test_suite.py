"""pytest --lifetimes."""

import pytest

import cli
import planted_suite

TWO = """
    import os, pytest

    def test_clean():
        pass

    def test_leaks():
        os.open(os.devnull, os.O_RDONLY)
"""


@pytest.fixture
def suite(write, tmp_path):
    def run(*options, source=TWO):
        write("test_mine.py", source)
        return cli.run_pytest(tmp_path, *options)

    return run


@pytest.mark.parametrize("options", [pytest.param((), marks=pytest.mark.slow), ("-n", 2)])
def test_exactly_the_leaking_tests_fail(extension, tmp_path, options):
    planted_suite.copy_to(tmp_path)
    result = cli.run_pytest(tmp_path, "--lifetimes", "--junitxml=j.xml", *options, path=[extension])
    planted_suite.assert_exactly_the_leaks_fail(result.out, tmp_path / "j.xml")
    assert "since it does not pass when it is repeated: test_clean.py::test_only_once" in result.out


def test_without_the_option_only_marked_tests_are_checked(suite):
    assert "= lifetimes =" not in suite().out
    marked = TWO.replace("def test_leaks", "@pytest.mark.lifetimes\n    def test_leaks")
    assert "1 checked: 0 clean, 1 leaking" in suite("--strict-markers", source=marked).out


def test_selection_and_early_stops_work(suite):
    assert suite("--lifetimes", "-k", "clean").status == 0
    more = TWO + "\n    def test_last(): pass"
    assert "1 failed, 1 passed in" in suite("--lifetimes", "-x", source=more).out
    assert "1 checked: 0 clean, 1 leaking" in suite("--lifetimes", "--lf", source=more).out


def test_a_baseline_accepts_old_leaks_alone(suite, tmp_path):
    assert suite("--lifetimes-update-baseline").status == 0
    assert "1 clean, 0 leaking, 1 known" in suite("--lifetimes").out
    worse = suite("--lifetimes", source=TWO + TWO.replace("test_leaks", "test_new"))
    assert (worse.status, "1 leaking, 1 known" in worse.out) == (1, True)

    mended = TWO.replace("os.open(os.devnull, os.O_RDONLY)", "pass")
    baseline = tmp_path / "lifetime-check-baseline.toml"
    suite("--lifetimes-update-baseline", "-k", "clean", source=mended)
    assert 'function = "test_mine.py::test_leaks"' in baseline.read_text()
    assert "mended, and removed" in suite("--lifetimes-update-baseline", source=mended).out
    assert "[[finding]]" not in baseline.read_text()


def test_a_leak_that_has_doubled_is_new(suite):
    source = "kept = []\ndef test_leaks(): kept.append(bytes({}))"
    assert suite("--lifetimes-update-baseline", source=source.format(100)).status == 0
    assert suite("--lifetimes", source=source.format(20_000)).status == 1


def test_a_missing_baseline_is_a_usage_error(suite):
    result = suite("--lifetimes", "--lifetimes-baseline=absent.toml")
    assert (result.status, "there is no baseline" in result.err) == (4, True)


def test_a_crash_on_repeating_costs_one_check_and_no_outcome(suite):
    source = """
        import itertools, os
        runs = itertools.count()
        def test_crashes():
            if next(runs):
                os.abort()
        def test_next():
            pass
    """
    result = suite("--lifetimes", source=source)
    assert result.status == 0
    assert "1 checked: 1 clean, 0 leaking, 0 known; 1 not checked" in result.out
    assert "died of Aborted: test_mine.py::test_crashes" in result.out


def test_a_suite_that_cannot_be_repeated_at_all_is_no_pass(suite, write):
    write("conftest.py", "open('only-once', 'x').close()")
    result = suite("--lifetimes")
    assert (result.status, "FileExistsError" in result.out) == (3, True)


def test_the_files_of_the_run_are_left_alone(suite, tmp_path):
    source = """
        import logging
        def test_first(tmp_path):
            (tmp_path / "made").touch()
            logging.warning("once")
        def test_second():
            pass
    """
    result = suite("--lifetimes", "--basetemp=temp", "--log-file=log", source=source)
    assert "2 checked: 2 clean" in result.out
    assert (tmp_path / "temp/test_first0/made").exists()
    assert (tmp_path / "log").read_text().count("once") == 1


@pytest.mark.parametrize(
    "freeing",
    ["del old[-3:]", "del old[len(old) - 4 * (next(runs) % 4 == 0 and len(old) > 19_984):]"],
    ids=["always", "for-a-while"],
)
def test_a_leak_is_not_hidden_by_older_blocks_that_are_freed(suite, freeing):
    source = f"""
        import ctypes, itertools
        malloc, runs = ctypes.CDLL(None).malloc, itertools.count(1)
        old = [object() for _ in range(20_000)]
        def test_leaks():
            malloc(40)
            {freeing}
    """
    result = suite("--lifetimes", source=source)
    assert "each run loses 40 bytes in 1 block" in result.out


RECORDING_HOOKS = """
    import pytest, time
    records = []

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(item):
        yield
        records.append({"test": [item.nodeid], "end": time.time(), "log": bytearray(100)})

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup():
        records.append(bytearray(100))
        yield

    def pytest_pyfunc_call(pyfuncitem):
        if "plugin" in pyfuncitem.name:
            pyfuncitem.obj()
            return True
"""


def test_what_a_plugin_records_is_no_leak_but_a_test_that_it_calls_is_seen(suite, write):
    write("conftest.py", RECORDING_HOOKS)
    source = """
        import ctypes
        malloc = ctypes.CDLL(None).malloc
        def test_clean(monkeypatch):
            assert sum([float(i) for i in range(200)])
        def test_called_by_a_plugin():
            malloc(40)
    """
    output = suite("--lifetimes", source=source).out
    assert "2 checked: 1 clean, 1 leaking" in output
    assert "each run loses 40 bytes in 1 block" in output


def test_what_pytest_keeps_for_a_test_excuses_no_other_block(suite):
    source = """
        import ctypes, pytest
        malloc, key = ctypes.CDLL(None).malloc, pytest.StashKey()
        @pytest.fixture(autouse=True)
        def recorded(request):
            request.config.stash.setdefault(key, []).append([bytearray(100)])
        def test_clean():
            pass
        def test_leaks():
            malloc(40)
    """
    output = suite("--lifetimes", source=source).out
    assert "2 checked: 1 clean, 1 leaking" in output
    assert "each run loses 40 bytes in 1 block" in output


def test_a_native_block_that_points_to_a_type_is_no_object(suite):
    source = """
        import ctypes
        malloc = ctypes.CDLL(None).malloc
        malloc.restype = ctypes.c_void_p
        def test_leaks():
            (ctypes.c_uint64 * 2).from_address(malloc(64))[:] = 0x7F00_F000_0000, id(str)
    """
    output = suite("--lifetimes", source=source).out
    assert "1 checked: 0 clean, 1 leaking" in output
    assert "held by" not in output


def test_a_lost_object_of_a_type_with_a_free_list_is_seen(suite):
    source = """
        import ctypes, pytest, time
        @pytest.mark.parametrize("make", [lambda: [], lambda: {}, lambda: (id(1),), time.time])
        def test_leaks(make):
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(make()))
    """
    assert "4 checked: 0 clean, 4 leaking" in suite("--lifetimes", source=source).out
