"""The result, or the receiver, is read when all else that the test had is gone."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

from lifetime_check._twins.call import Call, Phase, Variant, attempt
from lifetime_check._twins.reading import PLAIN, parts_of, read

_COMPARISON = (
    "show = bytes if hasattr(result, 'tobytes') else repr",
    "before = show(result)",
    "arguments = keywords = receiver = None",
    "if show(result) != before:",
    "    raise SystemExit('the result has changed with its owner gone')",
)


class _LeavingError(BaseException):
    pass


def _may_borrow(call: Call, value: Any) -> bool:
    return any(
        call.is_native(part) or (type(part) not in PLAIN and attempt(memoryview, part) is not None)
        for part in parts_of(value)
    )


def _read_when_unwound(call: Call, kept: object) -> type[BaseException]:
    """The frames of the test hold the owners, and only an exception makes them let go."""
    frames = call.caller.own_frames()
    has_left = False

    def read_now() -> None:
        gc.unfreeze()
        gc.collect()
        call.native.enter_phase(Phase.READING)
        read(call, kept)
        call.native.end()

    def on_event(frame: FrameType, event: str, _: object) -> None:
        nonlocal has_left
        if has_left:
            sys.setprofile(None)
            for left in frames:
                attempt(left.clear)
            call.let_go()
            read_now()
        has_left = event == "return" and frame is frames[-1]

    call.native.enter_phase(Phase.PREPARING)
    if not frames:
        call.let_go()
        read_now()
    sys.setprofile(on_event)
    return _LeavingError


def _keep_result(call: Call) -> object:
    call.describe("the result is read after the arguments and the receiver are gone")
    call.write_down(call.given, after=_COMPARISON)
    result = call.make_new(call.fresh_arguments())
    if result is call.receiver or not _may_borrow(call, result):
        call.native.end()
    if any(call.native.has_buffer_on_stack(part) for part in parts_of(result)):
        call.describe("")
        call.native.convict(b"result-on-stack")
    return _read_when_unwound(call, result)


def _keep_receiver(call: Call) -> object:
    call.describe("the receiver is read after the arguments are gone")
    call.make(call.fresh_arguments())
    return _read_when_unwound(call, call.receiver)


def variants(call: Call) -> Iterator[Variant]:
    yield Variant(lambda _: _keep_result(call), is_joinable=False)
    if call.receiver is not None and any(_may_borrow(call, one) for one in call.given.values()):
        yield Variant(lambda _: _keep_receiver(call), is_joinable=False)
