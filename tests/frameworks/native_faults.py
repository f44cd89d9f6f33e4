"""Every finding that a pinned native library may give, each with its reproduction."""

from confirmed_faults import Fault

SHIM, OLD_SHIM = ("libtorch-2.14.1",), ("libtorch-2.9.1",)
ATEN, OLD_ATEN = ("aten-2.14.1",), ("aten-2.1.2",)
STABLE, MXNET = ("torch-stable-2.14.1",), ("mxnet-1.9.1",)
RELEASES = SHIM + OLD_SHIM + ATEN + OLD_ATEN + STABLE + MXNET

# The library of reproductions in C++ that each plug-in's faults need.
COMPILED_FAULTS = {"aten": "aten_faults", "torch-stable": "stable_faults"}


def in_cpp(target, function):
    return f"compiled_faults.call('{COMPILED_FAULTS[target]}', '{function}')"


SHIM_FAULTS = [
    Fault(
        "error missed-release consumer torch_from_blob",
        "from-blob/drop/empty-null",
        "libtorch_faults.null_data_is_kept()",
        found_in=SHIM,
    ),
    Fault(
        "warning unclear-ownership consumer torch_from_blob",
        "from-blob/drop/overflow-broadcast",
        "libtorch_faults.refusal_sometimes_releases()",
        found_in=SHIM,
    ),
    Fault(
        "error crash consumer aoti_torch_create_tensor_from_blob",
        "from-blob-borrowed/drop/reversed",
        "libtorch_faults.borrow_negative_stride()",
        found_in=OLD_SHIM,
        absent_in=SHIM,
        outcome="SIGABRT",
    ),
]

STABLE_FAULTS = [
    Fault(
        f"{rule} consumer torch::stable::from_blob",
        f"from-blob/drop/{tensor}",
        in_cpp("torch-stable", function),
        found_in=STABLE,
    )
    for rule, tensor, function in (
        ("error missed-release", "empty-null", "null_data_is_kept"),
        ("error heap-growth", "negative-extent", "refusal_loses_the_closure"),
        ("warning unclear-ownership", "overflow-broadcast", "refusal_sometimes_releases"),
    )
]


def aten_import_faults(function, path, way):
    return [
        Fault(
            f"error missed-release consumer {function}",
            f"{path}/drop/empty-null",
            in_cpp("aten", f"{way}_with_null_data_is_kept"),
            found_in=OLD_ATEN,
            absent_in=ATEN,
        ),
        Fault(
            f"error crash consumer {function}",
            f"{path}/drop/reversed",
            in_cpp("aten", f"import_{way}_with_negative_stride"),
            found_in=OLD_ATEN,
            absent_in=ATEN,
            outcome="SIGABRT",
        ),
        Fault(
            f"warning unclear-ownership consumer {function}",
            f"{path}/drop/overflow-broadcast",
            in_cpp("aten", f"{way}_refusal_sometimes_releases"),
            found_in=OLD_ATEN + ATEN,
        ),
    ]


ATEN_FAULTS = [
    *aten_import_faults("at::from_blob", "from-blob", "blob"),
    *aten_import_faults("at::fromDLPack", "dlpack-legacy", "legacy"),
    Fault(
        "error wrong-data consumer at::fromDLPack",
        "dlpack-legacy/read/offset",
        in_cpp("aten", "byte_offset_is_ignored"),
        found_in=OLD_ATEN,
        absent_in=ATEN,
    ),
    Fault(
        "warning unclear-ownership consumer at::fromDLPackVersioned",
        "dlpack-versioned/drop/overflow-broadcast",
        in_cpp("aten", "versioned_refusal_sometimes_releases"),
        found_in=ATEN,
    ),
    Fault(
        "error protocol consumer at::fromDLPackVersioned",
        "dlpack-versioned/drop/future-version",
        in_cpp("aten", "accepts_major_2"),
        found_in=ATEN,
    ),
    Fault(
        "warning protocol consumer at::fromDLPackVersioned",
        "dlpack-versioned/export-outlives/read-only",
        in_cpp("aten", "read_only_becomes_writable"),
        found_in=ATEN,
    ),
]

MXNET_FAULTS = [
    Fault(
        "error heap-growth producer negative",
        "dlpack-legacy/own-operation.negative/bool-pair",
        "mxnet_faults.failed_operator_leaks()",
        found_in=MXNET,
    ),
    Fault(
        "error wrong-data consumer MXNDArrayFromDLPack",
        "dlpack-legacy.kept/read/offset",
        "mxnet_faults.byte_offset_is_ignored(transient=False)",
        found_in=MXNET,
    ),
    Fault(
        "error wrong-data consumer MXNDArrayFromDLPackEx",
        "dlpack-legacy.transient/read/offset",
        "mxnet_faults.byte_offset_is_ignored(transient=True)",
        found_in=MXNET,
    ),
    Fault(
        "error heap-growth consumer MXNDArrayFromDLPackEx",
        "dlpack-legacy.transient/drop/gapped",
        "mxnet_faults.refused_transient_import_leaks()",
        found_in=MXNET,
    ),
]

FAULTS = SHIM_FAULTS + STABLE_FAULTS + ATEN_FAULTS + MXNET_FAULTS
