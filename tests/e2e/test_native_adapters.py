"""A user's own C or C++: the raw paths, transient structs, and plug-ins that do not fit."""

import subprocess

import pytest

import cli


def blamed(result):
    return {(finding["rule"], finding["function"]) for finding in result.findings}


def test_a_correct_library_is_clean_on_every_raw_path(c_adapter):
    result = cli.run(c_adapter(), "--strict")
    assert (result.status, result.findings) == (0, [])
    passed = {case["path"] for case in result.report["cases"] if case["status"] == "passed"}
    assert passed == {"from-blob", "from-blob-malloc", "from-blob-borrowed", "dlpack-legacy"}
    assert "versioned structs: it has none" in result.out


@pytest.mark.parametrize("rule", ["missed-release", "double-release"])
def test_each_owning_form_is_counted(c_adapter, rule):
    result = cli.run(c_adapter(), "--lib", rule, only=["*/drop/vector"])
    assert blamed(result) == {(rule, name) for name in ("from_blob", "from_malloc", "from_dlpack")}


@pytest.mark.parametrize(
    ("fault", "only", "rule", "function"),
    [
        ("wrong-pointer", "*/from-blob/drop/*", "wrong-deleter-argument", "from_blob"),
        ("keeps-pointer", "*borrowed/many-alive/vector", "use-after-release", "borrow"),
        ("keeps-struct", "*/drop/*", "use-after-release", "from_dlpack"),
        ("not-transient", "*/drop/*", "wrong-deleter-argument", "from_dlpack"),
    ],
)
def test_a_planted_fault_trips_its_rule(c_adapter, fault, only, rule, function):
    result = cli.run(c_adapter(), "--lib", fault, only=[only])
    assert (result.status, blamed(result)) == (1, {(rule, function)})


def test_a_failure_that_only_sometimes_releases_is_a_warning(c_adapter):
    result = cli.run(c_adapter(), "--lib", "unclear-ownership", only=["*/drop/*"])
    expected = {("unclear-ownership", "from_blob"), ("unclear-ownership", "from_malloc")}
    assert (result.status, blamed(result)) == (0, expected)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("future-interface", "interface version 99"),
        ("no-drop", "has no `drop`"),
        ("no-load", "it was told not to load"),
    ],
)
def test_a_plugin_that_does_not_fit_says_why(c_adapter, fault, words):
    result = cli.run(c_adapter(), "--lib", fault)
    assert result.status == 3
    assert words in result.err


def test_a_plugin_without_the_symbol_says_what_to_define(c_adapter):
    result = cli.run(c_adapter("-Dlifetime_check_adapter=misspelt"))
    assert result.status == 3
    assert "does not export lifetime_check_adapter" in result.err


@pytest.mark.parametrize("target", ["libtorch", "mxnet"])
def test_a_missing_library_names_the_mend(target, tmp_path):
    result = cli.run(target, "--lib", tmp_path)
    assert result.status == 3
    assert "name it or its folder with --lib" in result.err


def test_the_example_builds_against_the_package_and_is_the_one_in_the_docs(tmp_path):
    example = cli.ROOT / "examples/native"
    subprocess.run(
        ["cmake", "-S", example, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={cli.BUILD}"], check=True
    )
    subprocess.run(["cmake", "--build", tmp_path], check=True)
    result = cli.run(tmp_path / "libmatrix_adapter.so", "--strict")
    assert result.status == 0
    assert result.report["summary"]["passed"] >= 10
    assert (example / "matrix_adapter.cpp").read_text() in (
        cli.ROOT / "docs/reference.md"
    ).read_text()
