"""Every finding that a pinned Python framework may give, each with its reproduction."""

from typing import NamedTuple, Union


class Fault(NamedTuple):
    # "SEVERITY RULE ROLE FUNCTION". Several faults may share one.
    key: str
    # A case that shows this fault and no other with its key; the id lacks its target.
    case: str
    # A call of a function under reproductions/.
    reproduction: str
    found_in: tuple[str, ...]
    # Releases of the same framework that run the case and the reproduction without the fault.
    absent_in: tuple[str, ...] = ()
    # What the reproduction gives: True, or the signal that it dies of.
    outcome: Union[bool, str] = True


def releases(framework, *versions):
    return tuple(f"{framework}-{version}" for version in versions)


def torch(*versions):
    return releases("torch", *versions)


def kept_type(found_in, reproduction, *blamed_in):
    """One deallocator's fault, which each function that makes such an object is blamed for."""
    return [
        Fault(f"error owner-leak {blamed}", case, f"call_faults.{reproduction}()", found_in)
        for blamed, case in blamed_in
    ]


TORCH = torch("1.12.1", "1.13.1", "2.1.2", "2.9.1", "2.14.1")
NUMPY = releases("numpy", "1.19.5", "1.22.3", "1.22.4", "2.5.2-free-threaded", "2.5.4")
NUMPY += ("numpy-2.5.4-python-3.14",)
PYARROW = releases("pyarrow", "24.0.0", "25.0.0")
NANOBIND = releases("nanobind", "1.9.2", "2.5.0", "2.12.0")
JAX, MLX = ("jax-0.9.0",), ("mlx-0.31.1",)
TENSORFLOW, TVM_FFI = ("tensorflow-2.19.1",), ("tvm-ffi-0.1.16",)
ENVIRONMENTS = TORCH + NUMPY + PYARROW + NANOBIND + JAX + MLX + TENSORFLOW + TVM_FFI

# Each role, with the prefix of its lifecycles' names.
ROLES = (("consumer", ""), ("producer", "own-"))
TORCH_EXPORTS = (("to_dlpack", "dlpack-legacy"), ("__dlpack__", "dlpack-object-legacy"))
TORCH_FROM_ARRAYS = (("from_numpy", "ndarray"), ("as_tensor", "ndarray.as_tensor"))
# These export the tensor itself; the others export a view that nothing can change.
EXPORT_THE_OWNER, EXPORT_A_VIEW = torch("1.12.1", "2.9.1", "2.14.1"), torch("1.13.1", "2.1.2")
EXCHANGE_IMPORT = "managed_tensor_to_py_object_no_sync"

TORCH_IMPORTS = [
    Fault(
        "error missed-release consumer from_dlpack",
        "dlpack-legacy/drop/empty-null",
        "torch_faults.empty_tensor_is_kept()",
        found_in=torch("1.12.1", "1.13.1", "2.1.2"),
        absent_in=torch("2.9.1", "2.14.1"),
    ),
    Fault(
        "error double-release consumer from_dlpack",
        "dlpack-legacy/drop/opencl",
        "torch_faults.opencl_is_released_twice()",
        found_in=TORCH,
    ),
    Fault(
        "error double-release consumer from_dlpack",
        "dlpack-legacy/drop/overflow-broadcast",
        "torch_faults.overflow_is_released_twice()",
        found_in=TORCH,
    ),
    Fault(
        "error wrong-data consumer from_dlpack",
        "dlpack-legacy/read/offset",
        "torch_faults.byte_offset_is_ignored()",
        found_in=torch("1.12.1", "1.13.1", "2.1.2", "2.9.1"),
        absent_in=torch("2.14.1"),
    ),
    Fault(
        "error crash consumer from_dlpack",
        "dlpack-legacy/drop/reversed",
        "torch_faults.import_negative_stride()",
        found_in=torch("1.12.1", "1.13.1", "2.1.2", "2.9.1"),
        absent_in=torch("2.14.1"),
        outcome="SIGABRT",
    ),
    Fault(
        "error crash consumer from_dlpack",
        "dlpack-legacy/drop/null-deleter",
        "torch_faults.drop_null_deleter()",
        found_in=torch("1.12.1"),
        absent_in=torch("1.13.1"),
        outcome="SIGSEGV",
    ),
    Fault(
        "warning protocol consumer from_dlpack",
        "dlpack-versioned/read/read-only",
        "torch_faults.read_only_capsule_becomes_writable()",
        found_in=torch("2.9.1", "2.14.1"),
    ),
    Fault(
        f"error protocol consumer {EXCHANGE_IMPORT}",
        "dlpack-exchange/drop/future-version",
        "torch_faults.exchange_accepts_major_2()",
        found_in=torch("2.14.1"),
    ),
    Fault(
        f"warning protocol consumer {EXCHANGE_IMPORT}",
        "dlpack-exchange/read/read-only",
        "torch_faults.read_only_exchange_becomes_writable()",
        found_in=torch("2.14.1"),
    ),
    Fault(
        f"warning unclear-ownership consumer {EXCHANGE_IMPORT}",
        "dlpack-exchange/drop/opencl",
        "torch_faults.failed_exchange_sometimes_releases()",
        found_in=torch("2.14.1"),
    ),
    *(
        Fault(
            f"warning early-release consumer {function}",
            f"buffer.{function}/drop/vector",
            f"torch_faults.buffer_export_ends_early({function!r})",
            found_in=TORCH,
        )
        for function in ("asarray", "frombuffer")
    ),
    *(
        Fault(
            f"warning protocol consumer {function}",
            f"buffer.{function}/read/read-only",
            f"torch_faults.read_only_buffer_becomes_writable({function!r})",
            found_in=torch("2.9.1", "2.14.1"),
        )
        for function in ("asarray", "frombuffer")
    ),
    *(
        Fault(
            f"warning protocol consumer {function}",
            f"{path}/export-outlives/read-only",
            f"torch_faults.read_only_array_becomes_writable({function!r})",
            found_in=TORCH,
        )
        for function, path in TORCH_FROM_ARRAYS
    ),
    *(
        Fault(
            f"error owner-leak consumer {function}",
            f"{path}/drop/float128",
            f"torch_faults.refused_array_is_kept({function!r})",
            found_in=torch("1.12.1", "1.13.1", "2.1.2"),
            absent_in=torch("2.9.1", "2.14.1"),
        )
        for function, path in TORCH_FROM_ARRAYS
    ),
]

TORCH_MUTATIONS = [
    *(
        Fault(
            f"error dangling-export {role} {mutation}",
            f"dlpack-object-legacy/{own}export-mutated.{mutation}/vector",
            f"torch_faults.data_is_freed_under_export({mutation!r}, {role!r})",
            found_in=EXPORT_THE_OWNER,
            absent_in=EXPORT_A_VIEW,
        )
        for mutation in ("data", "module_half", "set_")
        for role, own in ROLES
    ),
    *(
        Fault(
            f"error dangling-export {role} unsqueeze_",
            f"dlpack-object-legacy/{own}export-mutated.unsqueeze_/vector",
            f"torch_faults.shape_changes_under_export('unsqueeze_', {role!r})",
            found_in=EXPORT_THE_OWNER,
            absent_in=EXPORT_A_VIEW,
        )
        for role, own in ROLES
    ),
    Fault(
        "warning dangling-export consumer resize_",
        "dlpack-object-legacy/export-mutated.resize_/vector",
        "torch_faults.shape_changes_under_export('resize_', 'consumer')",
        found_in=EXPORT_THE_OWNER,
        absent_in=EXPORT_A_VIEW,
    ),
    Fault(
        "warning dangling-export producer resize_",
        "dlpack-object-legacy/own-export-mutated.resize_/vector",
        "torch_faults.data_is_freed_under_export('resize_', 'producer')",
        found_in=TORCH,
    ),
]

TORCH_HARD_EXPORTS = [
    *(
        Fault(
            f"warning protocol {role} __dlpack__",
            f"dlpack-object-versioned/{own}export-copy/vector",
            f"torch_faults.copy_is_not_flagged({role!r})",
            found_in=torch("2.9.1", "2.14.1"),
        )
        for role, own in ROLES
    ),
    *(
        Fault(
            f"error owner-leak producer {export}",
            f"{path}/own-export-outlives/opaque8",
            f"torch_faults.refused_export_keeps_storage({export!r}, 'bits8')",
            found_in=torch("2.1.2", "2.9.1"),
            absent_in=torch("2.14.1"),
        )
        for export, path in TORCH_EXPORTS
    ),
    *(
        Fault(
            f"error owner-leak producer {export}",
            f"{path}/own-export-outlives/bool",
            f"torch_faults.refused_export_keeps_storage({export!r}, 'bool')",
            found_in=torch("1.12.1", "1.13.1", "2.1.2"),
            absent_in=torch("2.9.1"),
        )
        for export, path in TORCH_EXPORTS
    ),
    Fault(
        "error owner-leak consumer __dlpack__",
        "buffer.frombuffer/read/bool",
        "torch_faults.refused_export_keeps_source()",
        found_in=torch("1.12.1", "1.13.1", "2.1.2"),
        absent_in=torch("2.9.1"),
    ),
    *(
        Fault(
            f"error exception-lost {role} {export}",
            f"{path}/{own}used-capsule-with-exception/vector",
            f"torch_faults.used_capsule_clears_exception({export!r}, {role!r})",
            found_in=torch("1.12.1"),
            absent_in=torch("1.13.1"),
        )
        for export, path in TORCH_EXPORTS
        for role, own in ROLES
    ),
    *(
        Fault(
            f"error {rule} consumer __dlpack__",
            "buffer.frombuffer/export-after-exit/vector",
            "torch_faults.release_buffer_import_after_exit()",
            found_in=found_in,
            absent_in=torch("2.14.1"),
            outcome=outcome,
        )
        for rule, found_in, outcome in (
            ("crash", torch("1.12.1", "1.13.1"), "SIGSEGV"),
            ("hang", torch("2.1.2"), "SIGALRM"),
            ("crash", torch("2.9.1"), "SIGABRT"),
        )
    ),
]

OTHERS = [
    Fault(
        "warning early-release consumer frombuffer",
        "buffer.frombuffer/drop/vector",
        "numpy_faults.frombuffer_ends_export_early()",
        found_in=releases("numpy", "1.19.5", "1.22.3"),
        absent_in=releases("numpy", "1.22.4", "2.5.4"),
    ),
    Fault(
        "warning early-release consumer ndarray",
        "buffer.ndarray/drop/vector",
        "numpy_faults.ndarray_ends_export_early()",
        found_in=NUMPY,
    ),
    Fault(
        "warning dangling-export producer resize",
        "buffer/own-export-mutated.resize/vector",
        "numpy_faults.resize_frees_data_under_export()",
        found_in=NUMPY,
    ),
    *(
        Fault(
            f"error crash {role} __dlpack__",
            f"dlpack-object-legacy/{case}",
            "numpy_faults.release_without_gil()",
            found_in=releases("numpy", "1.22.3", "1.22.4"),
            absent_in=("numpy-2.5.4",),
            outcome="SIGABRT",
        )
        for role, case in (
            ("consumer", "export-on-thread/empty-rows-null"),
            ("producer", "own-export-on-thread/vector"),
        )
    ),
    Fault(
        "error protocol consumer from_dlpack",
        "dlpack-object-legacy/import-copy/vector",
        "jax_faults.requested_copy_is_an_alias()",
        found_in=JAX,
    ),
    Fault(
        "error crash consumer from_dlpack",
        "dlpack-object-legacy/drop/null-deleter",
        "jax_faults.drop_null_deleter()",
        found_in=JAX,
        outcome="SIGABRT",
    ),
    *kept_type(
        JAX,
        "jax_keeps_the_type_of_a_method",
        ("consumer device_put", "ndarray/drop/single"),
        ("consumer from_dlpack", "dlpack-object-legacy/drop/single"),
        ("producer make", "dlpack-object-legacy/own-export-first/vector"),
    ),
    *kept_type(
        MLX,
        "mlx_keeps_the_type_of_a_method",
        ("consumer __dlpack__", "dlpack-object-legacy/export-first/vector"),
        ("producer __dlpack__", "dlpack-object-legacy/own-export-first/vector"),
    ),
    *kept_type(
        TENSORFLOW,
        "tensorflow_keeps_the_type",
        ("consumer convert_to_tensor", "ndarray/drop/single"),
        ("consumer from_dlpack", "dlpack-legacy/drop/single"),
        ("producer make", "dlpack-legacy/own-export-first/vector"),
    ),
    Fault(
        "error double-release consumer from_dlpack",
        "dlpack-legacy/drop/cuda",
        "tensorflow_faults.absent_device_is_released_twice()",
        found_in=TENSORFLOW,
    ),
    Fault(
        "error heap-growth consumer convert_to_tensor",
        "ndarray/as-records/vector",
        "tensorflow_faults.refused_records_leak()",
        found_in=TENSORFLOW,
    ),
    Fault(
        "warning crash consumer from_dlpack",
        "dlpack-legacy/drop/negative-extent",
        "tensorflow_faults.import_negative_extent()",
        found_in=TENSORFLOW,
        outcome="SIGABRT",
    ),
    *(
        Fault(
            f"error dangling-export {role} __dlpack__",
            f"dlpack-object-legacy/{own}export-outlives/vector",
            f"mlx_faults.export_does_not_hold_its_data({role!r})",
            found_in=MLX,
        )
        for role, own in ROLES
    ),
    *(
        Fault(
            f"error dangling-export {role} iadd",
            f"buffer/{own}export-mutated.iadd/bool-pair",
            "mlx_faults.iadd_of_another_dtype_frees_data()",
            found_in=MLX,
        )
        for role, own in ROLES
    ),
    *(
        Fault(
            f"error crash {role} __dlpack__",
            f"dlpack-object-legacy/{case}",
            "mlx_faults.empty_export_is_released_after_exit()",
            found_in=MLX,
            outcome="SIGSEGV",
        )
        for role, case in (
            ("consumer", "export-after-exit/empty-int32-null"),
            ("producer", "own-export-after-exit/empty-rows"),
        )
    ),
    Fault(
        "warning protocol consumer from_dlpack",
        "dlpack-object-legacy/import-no-copy/float64-scalar",
        "jax_faults.scalar_is_copied_though_told_not_to()",
        found_in=JAX,
    ),
    Fault(
        "error protocol consumer array",
        "dlpack-object-versioned/drop/future-version",
        "mlx_faults.accepts_major_2()",
        found_in=MLX,
    ),
    *(
        Fault(
            f"error crash {blamed}",
            f"{case}export-after-exit/vector",
            f"pyarrow_faults.{reproduction}()",
            found_in=("pyarrow-24.0.0",),
            absent_in=("pyarrow-25.0.0",),
            outcome="SIGSEGV",
        )
        for blamed, case, reproduction in (
            ("producer __arrow_c_array__", "arrow/own-", "release_arrow_array_after_exit"),
            ("producer __arrow_c_stream__", "arrow-stream/own-", "release_stream_after_exit"),
            (
                "producer __dlpack__",
                "dlpack-object-legacy/own-",
                "release_dlpack_after_exit",
            ),
            ("consumer __dlpack__", "buffer.py_buffer/", "release_buffer_import_after_exit"),
        )
    ),
    *kept_type(
        PYARROW,
        "pyarrow_keeps_a_generators_type_in_a_stream",
        ("consumer __arrow_c_stream__", "arrow-stream/export-first/vector"),
        ("producer __arrow_c_stream__", "arrow-stream.batches/own-export-first/vector"),
    ),
    Fault(
        "error crash producer __arrow_c_array__",
        "arrow.nested/own-export-first/empty",
        "pyarrow_faults.export_view_without_long_strings()",
        found_in=("pyarrow-24.0.0",),
        absent_in=("pyarrow-25.0.0",),
        outcome="SIGSEGV",
    ),
    *(
        Fault(
            f"error protocol {role} __dlpack__",
            f"dlpack-object-legacy/{own}export-copy/vector",
            f"tvm_ffi_faults.requested_copy_is_an_alias({role!r})",
            found_in=TVM_FFI,
        )
        for role, own in ROLES
    ),
    Fault(
        "error protocol consumer from_dlpack",
        "dlpack-versioned/drop/future-version",
        "tvm_ffi_faults.accepts_major_2()",
        found_in=TVM_FFI,
    ),
    Fault(
        "warning protocol consumer from_dlpack",
        "dlpack-versioned/read/read-only",
        "tvm_ffi_faults.read_only_becomes_writable()",
        found_in=TVM_FFI,
    ),
    *(
        Fault(
            f"warning protocol {role} __dlpack__",
            f"dlpack-object-legacy/{own}export-other-device/vector",
            "tvm_ffi_faults.other_device_is_ignored()",
            found_in=TVM_FFI,
        )
        for role, own in ROLES
    ),
    Fault(
        "error heap-growth consumer rank",
        "buffer/drop/vector",
        "nanobind_faults.buffer_import_leaks()",
        found_in=("nanobind-1.9.2",),
        absent_in=releases("nanobind", "2.5.0", "2.12.0"),
    ),
    Fault(
        "error crash producer __dlpack__",
        "dlpack-object-legacy/own-export-after-exit/made",
        "nanobind_faults.release_after_exit()",
        found_in=NANOBIND,
        outcome="SIGSEGV",
    ),
]

FAULTS = TORCH_IMPORTS + TORCH_MUTATIONS + TORCH_HARD_EXPORTS + OTHERS


def confirmed_keys(environment):
    return {fault.key for fault in FAULTS if environment in fault.found_in}
