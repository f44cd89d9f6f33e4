<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="lifetime-check">
  <testsuite name="lifetime-check.changing" tests="6" failures="4" errors="0" skipped="1" time="0.000">
    <testcase classname="lifetime-check.changing" name="error heap-growth in take, as consumer" time="0">
      <failure message="error[heap-growth] changing 1.0: take loses heap memory">in: take, as consumer
when: always (1 case)
smallest: float32[4]; __dlpack__ with the legacy struct
seen: the live heap rose throughout the loop
cost: 1 block, 408 B per exchange; RSS +39.7 MiB in 100,000 exchanges
mend: Free what each call allocates, also when it fails, or bound the cache that keeps it.
replay: lifetime-check replay changing/dlpack-object-legacy/drop/vector --adapter adapter.py
accept: lifetime-check run adapter.py --filter '*/drop/int*' --filter '*/drop/vector' --filter '*/read/int8' --baseline baseline.toml --update-baseline

t = import   deleter calls 0
drop t       released, deleter calls 1
allocation:
  ffi_call_unix64 (libffi.so.8)
  ffi_call_int (libffi.so.8)
  ffi_call (libffi.so.8)
  _ctypes_callproc (_ctypes.cpython-313-x86_64-linux-gnu.so)
  PyCFuncPtr_call (_ctypes.cpython-313-x86_64-linux-gnu.so)
  _PyObject_MakeTpCall (python3.13)
  _PyEval_EvalFrameDefault (python3.13)
  object_vacall (python3.13)
  PyObject_CallFunctionObjArgs (python3.13)</failure>
    </testcase>
    <testcase classname="lifetime-check.changing" name="error crash in take, as consumer" time="0">
      <failure message="error[crash] changing 1.0: take crashes">in: take, as consumer
when: dtype int16 (1 case; 1 other passes)
smallest: int16[4]; __dlpack__ with the legacy struct
seen: the worker died of SIGABRT (Aborted)
contract: DLPack: legal input is taken or refused, and a release may come from any thread at any time
mend: Refuse what you do not support. A deleter may be NULL, and yours may be called on any thread, without the GIL, and after the interpreter has ended.
replay: lifetime-check replay changing/dlpack-object-legacy/drop/int16 --adapter adapter.py
accept: lifetime-check run adapter.py --filter '*/drop/int*' --filter '*/drop/vector' --filter '*/read/int8' --baseline baseline.toml --update-baseline

t = import   the worker died of SIGABRT (Aborted), deleter calls 0
at the signal:
  libc.so.6+0x8aeec
  gsignal (libc.so.6)
  abort (libc.so.6)
  os_abort (python3.13)
  cfunction_vectorcall_NOARGS (python3.13)
  PyObject_Vectorcall (python3.13)
  _PyEval_EvalFrameDefault (python3.13)
  object_vacall (python3.13)
  PyObject_CallFunctionObjArgs (python3.13)
output: &lt;/script&gt;&lt;b&gt;&amp;amp;]]&gt;```|@all \x1b[2J
output: ::error::x%0A � é</failure>
    </testcase>
    <testcase classname="lifetime-check.changing" name="error missed-release in take, as consumer" time="0">
      <skipped message="known[missed-release] changing 1.0: take never releases an imported tensor">in: take, as consumer
when: dtype int8 (2 cases; 1 other passes)
smallest: int8[4]; __dlpack__ with the legacy struct
seen: deleter calls 0, expected 1
reason: Kept for the profiler
link: https://example.org/issues/7
cost: 5 blocks, 529 B per exchange; RSS +5.4 MiB in 10,000 exchanges
contract: DLPack: the consumer calls the deleter once, with the struct that it was given
mend: Call the deleter on every path that takes the tensor, also when it has no elements or its data is NULL. A smart pointer skips its deleter for NULL, so tie it to the struct.
replay: lifetime-check replay changing/dlpack-object-legacy/drop/int8 --adapter adapter.py

t = import   deleter calls 0
drop t       deleter calls 0</skipped>
    </testcase>
    <testcase classname="lifetime-check.changing" name="grown: error heap-growth in take, as consumer" time="0">
      <failure message="it has grown from 104 B to 408 B per exchange">changing, error heap-growth in take, as consumer: it has grown from 104 B to 408 B per exchange
case: changing/dlpack-object-legacy/drop/vector
accept: lifetime-check run adapter.py --filter '*/drop/int*' --filter '*/drop/vector' --filter '*/read/int8' --baseline baseline.toml --update-baseline</failure>
    </testcase>
    <testcase classname="lifetime-check.changing" name="lost-coverage: accepted cases" time="0">
      <failure message="it no longer goes through with 1 case (take: TypeError: &lt;/script&gt;&lt;b&gt;&amp;amp;]]&gt;```|@all \x1b[2J)">changing, accepted cases: it no longer goes through with 1 case (take: TypeError: &lt;/script&gt;&lt;b&gt;&amp;amp;]]&gt;```|@all \x1b[2J)
case: changing/dlpack-object-legacy/drop/int32
accept: lifetime-check run adapter.py --filter '*/drop/int*' --filter '*/drop/vector' --filter '*/read/int8' --baseline baseline.toml --update-baseline</failure>
    </testcase>
    <testcase classname="lifetime-check.changing" name="path dlpack-object-legacy is checked" time="0">
      <system-out>7 cases: 1 clean, 4 with findings, 2 refused, 0 skipped; 1 not checked in full; 132,501 exchanges</system-out>
    </testcase>
  </testsuite>
  <testsuite name="lifetime-check.run" tests="1" failures="0" errors="0" skipped="0" time="1.960">
    <testcase classname="lifetime-check.run" name="the run is complete" time="0">
      <system-out>7 cases: 1 clean, 4 with findings, 2 refused, 0 skipped; 1 not checked in full; 132,501 exchanges</system-out>
    </testcase>
  </testsuite>
</testsuites>
