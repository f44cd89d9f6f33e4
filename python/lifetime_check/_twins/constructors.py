"""A constructor is called twice, or for a subclass."""

from __future__ import annotations

import functools
import gc
import weakref
from collections.abc import Iterator

from lifetime_check._twins.call import HAS_GC, Call, Variant, attempt, name_of, native_base_of
from lifetime_check._twins.reading import read
from lifetime_check._twins.scripts import Script


def _initialise_twice(call: Call) -> None:
    call.describe(f"{call.method} is called a second time")
    passed = "(*arguments" + ", **keywords" * bool(call.given.keywords) + ")"
    again = f"{'receiver' if call.kind is None else 'result'}.{call.method}{passed}"
    call.write_down(call.given, after=[again])
    for _ in range(2):
        call.make(call.fresh_arguments())
    read(call, call.receiver)


def _is_subclass_freed(call: Call, holds_instance: bool) -> bool:
    subclass = attempt(type(call.kind), "Subclass", (call.kind,), {})
    if subclass is None:
        return True
    # Its metaclass has taken it from the collector on purpose.
    holds_instance = holds_instance and bool(subclass.__flags__ & HAS_GC)
    instance = call.make_new(call.fresh_arguments(), subclass)
    attempt(setattr, instance, "attribute_of_a_subclass", [])
    read(call, instance)
    if holds_instance:
        subclass.instance = instance
    watch = weakref.ref(subclass)
    del subclass, instance
    # The first collection may only free the instance.
    gc.collect()
    gc.collect()
    return watch() is None


def _write_subclass(call: Call, script: Script) -> tuple[list[str], str]:
    setup = ["import gc, weakref", f"class Subclass({script.name_of(call.kind)}): pass"]
    action = [
        f"Subclass.instance = Subclass(*arguments{', **keywords' * bool(call.given.keywords)})",
        "watch, Subclass = weakref.ref(Subclass), None",
        "gc.collect(), gc.collect()",
        "if watch():",
        "    raise SystemExit('the class is not freed')",
    ]
    return setup + script.arguments_of(call.given), "\n".join(action)


def _subclass(call: Call) -> None:
    call.native.set_provocation(b"own-code" if call.caller.is_private else b"python-code")
    call.describe("the instance is of a subclass")
    if _is_subclass_freed(call, False) and not _is_subclass_freed(call, True):
        base = native_base_of(call.kind)
        call.describe("it is subclassed", name_of(base))
        call.offer_script(functools.partial(_write_subclass, call))
        call.native.convict_type(b"type-not-traversed", base, b"")


def variants(call: Call) -> Iterator[Variant]:
    if call.method in ("__init__", "__setstate__") and call.receiver is not None:
        yield Variant(lambda _: _initialise_twice(call), is_joinable=False)
    if call.kind is not None:
        yield Variant(lambda _: _subclass(call), is_joinable=False)
