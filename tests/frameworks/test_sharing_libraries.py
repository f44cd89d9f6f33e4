"""The built-in targets beside the array frameworks, and the reproductions of their faults."""

import pytest
from environments import in_environments, python_of, reproduce

import cli

pytestmark = in_environments("sharing-1")

# By target: a call in reproductions/sharing_faults.py, what it gives, and the findings it shows.
FAULTS = {
    "openvino": [
        (
            "openvino_region_outlives_its_array()",
            True,
            "error early-release consumer view",
            "error dangling-export consumer data",
        ),
        (
            "openvino_input_outlives_its_array()",
            True,
            "error early-release consumer infer",
            "error dangling-export consumer infer",
        ),
        (
            "openvino_set_shape_frees_data()",
            True,
            "error dangling-export consumer set_shape",
            "error dangling-export producer set_shape",
        ),
        ("openvino_ignores_byte_order(False)", True, "error wrong-data consumer Tensor"),
        ("openvino_ignores_byte_order(True)", True, "error wrong-data consumer Tensor(shape)"),
        ("openvino_ignores_read_only()", True, "warning protocol consumer Tensor(shape)"),
    ],
    "pillow": [
        (
            "pillow_is_released_without_the_gil()",
            "SIGSEGV",
            "error crash consumer __arrow_c_array__",
        )
    ],
    "opencv": [("opencv_misreads_overlapping_rows()", True, "error wrong-data consumer UMat")],
    "pyzmq": [
        (
            "pyzmq_ends_the_export_early()",
            True,
            "warning early-release consumer Frame",
            "warning early-release consumer send",
        ),
        (
            "pyzmq_ignores_read_only()",
            True,
            "warning protocol consumer Frame",
            "warning protocol consumer send",
        ),
    ],
}
# The default runs of these take minutes, so each fault is tried in one case.
SINGLE_CASES = [
    (
        "onnxruntime/ndarray/export-outlives/vector",
        "dangling-export",
        "onnxruntime_array_outlives_its_source()",
        True,
    ),
    (
        "onnxruntime/dlpack-object-legacy/used-capsule-with-exception/vector",
        "exception-lost",
        "onnxruntime_used_capsule_loses_exception()",
        True,
    ),
    (
        "onnxruntime/ndarray/byte-swapped/vector",
        "wrong-data",
        "onnxruntime_ignores_byte_order()",
        True,
    ),
    (
        "onnxruntime/ndarray.io_binding/byte-swapped/vector",
        "wrong-data",
        "onnxruntime_binding_ignores_byte_order()",
        True,
    ),
    (
        "warp/dlpack-legacy/used-capsule-with-exception/vector",
        "exception-lost",
        "warp_loses_exception()",
        True,
    ),
    (
        "warp/dlpack-legacy/own-export-with-exception/vector",
        "owner-leak",
        "warp_keeps_its_array_on_an_exception()",
        True,
    ),
    ("warp/dlpack-legacy/read/offset", "wrong-data", "warp_ignores_byte_offset()", True),
    (
        "warp/dlpack-legacy/own-export-after-exit/vector",
        "crash",
        "warp_is_released_after_exit()",
        "SIGSEGV",
    ),
    ("warp/ndarray/export-outlives/read-only", "protocol", "warp_ignores_read_only()", True),
    ("nanoarrow/dlpack-object-legacy/read/vector", "protocol", "nanoarrow_does_not_rename()", True),
    (
        "nanoarrow/dlpack-object-legacy/export-bad-stream/vector",
        "missed-release",
        "nanoarrow_refused_export_keeps_buffer()",
        True,
    ),
    ("nanoarrow/arrow/string-views/vector", "crash", "nanoarrow_exports_string_views()", "SIGSEGV"),
    *(
        (
            f"nanoarrow/{path}/own-export-after-exit/vector",
            "crash",
            f"nanoarrow_is_released_after_exit({export!r})",
            "SIGSEGV",
        )
        for path, export in (
            ("arrow", "__arrow_c_array__"),
            ("arrow-stream", "__arrow_c_stream__"),
            ("dlpack-object-legacy", "__dlpack__"),
        )
    ),
]


def run(environment, target, **options):
    return cli.run(target, "--python", python_of(environment), **options)


@pytest.mark.parametrize("target", FAULTS)
def test_the_findings_are_exactly_the_reproduced_ones(environment, target):
    assert run(environment, target).keys == {key for _, _, *keys in FAULTS[target] for key in keys}
    for call, outcome, *_ in FAULTS[target]:
        assert reproduce(environment, f"sharing_faults.{call}") == outcome, call


@pytest.mark.parametrize(("case", "rule", "call", "outcome"), SINGLE_CASES)
def test_a_case_and_its_reproduction_show_the_fault(environment, case, rule, call, outcome):
    assert rule in run(environment, case.partition("/")[0], only=[case]).rules
    assert reproduce(environment, f"sharing_faults.{call}") == outcome


@pytest.mark.parametrize("target", ["polars", "duckdb", "pandas", "arro3"])
def test_plain_tensors_are_read_as_they_were_lent(environment, target):
    result = run(environment, target, only=["*/read/vector", "*/read/matrix"])
    assert (result.status, result.findings) == (0, [])


def test_a_sound_capsule_keeps_a_pending_exception(environment):
    call = "sharing_faults.loses_exception(sharing_faults.numpy.ones(4).__dlpack__, True)"
    assert reproduce(environment, call) is False
