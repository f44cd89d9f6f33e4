"""Adds to the steps the comparison that shows a finding's rule to be broken."""

from __future__ import annotations

import math
import re

from lifetime_check._emit.check import Check, struct_of
from lifetime_check._emit.clauses import protocol
from lifetime_check._emit.finding import Inexpressible, variable_for
from lifetime_check._emit.steps import Holder, Steps


def _count_releases(check: Check) -> None:
    if check.lending.is_buffer:
        raise Inexpressible("no buffer of the standard library counts its releases")
    check.counts = True
    for index, step in check.imports():
        noting = f"capsules.append({check.lending.offer('lent')})"
        check.blocks[index] = [noting, *check.steps.importing(step, "capsules[-1]")]
    check.expect_in_the_end("deleter calls", "len(capsules)", "releases()")


def _missed_release(check: Check) -> None:
    if check.lending.is_buffer or "argument" in check.finding.detail:
        _source_leak(check)
        return
    _count_releases(check)
    check.shows_fault = lambda expected, observed: int(observed) < int(expected)


def _double_release(check: Check) -> None:
    _count_releases(check)
    check.shows_fault = lambda expected, observed: int(observed) > int(expected)


def _wrong_deleter_argument(check: Check) -> None:
    check.counts = True
    strays = "len(deleted) - deleted.count(addressof(lent))"
    check.expect_in_the_end("deleter calls with another pointer than the struct's", 0, strays)


def _early_release(check: Check) -> None:
    if check.finding.detail.startswith("the memory was freed"):
        _watch_data(check, *check.named_holder(r"while (\S+) still"))
    else:
        _released_under_holder(check)


def _released_under_holder(check: Check) -> None:
    index, name, holder = check.named_holder(r"while (\S+) still")
    for other, step in check.imports():
        if other != holder.origin:
            check.blocks[other] = check.steps.importing(step, check.lending.offer("other"))
    released = "bool(deleted)"
    if check.lending.is_buffer:
        check.blocks[holder.origin].remove("del source")
        alone = not any(holder.origin < other <= index for other, _ in check.imports())
        released = "can_resize(lent, source)" if alone else "can_resize(lent)"
    check.counts = True
    label = f"{name} points into memory that its lender may free"
    observed = f"{check.is_lent(name, holder.kind)} and {released}"
    check.blocks[index].append(check.expect(label, False, observed))


def _dangling_export(check: Check) -> None:
    detail = check.finding.detail
    if "still pointed into it" in detail:
        _released_under_holder(check)
        return
    index, name, holder = check.named_holder(r"export (\S+) is alive")
    part = re.search(r"its (data|shape|strides|struct)", detail)
    if not part or part[1] == "data":
        _watch_data(check, index, name, holder)
        return
    if holder.kind == "buffer":
        raise Inexpressible("a memoryview copies its export's shape and strides")
    managed = struct_of(name, holder.kind)
    first = now = f"bytes({managed}).hex()"
    if part[1] != "struct":
        first = f"{managed}.tensor.{part[1]}[: {managed}.tensor.ndim]"
        now = f"{managed}.tensor.{part[1]}[: len(before)]"
    check.blocks[holder.made_in].append(f"before = {first}")
    check.blocks[index].append(check.expect(f"the {part[1]} of {name}", "before", now))


def _watch_data(check: Check, index: int, name: str, holder: Holder) -> None:
    tensor, address = check.finding.tensor, check.address(name, holder.kind)
    count = 1 if check.steps.target.maker else math.prod(tensor.shape)
    size = min(16, tensor.item_size * count)
    start = ["libc.mallopt(-6, 0x55)  # M_PERTURB: free() overwrites what it is given."]
    if check.finding.steps[holder.origin].verb == "make" and "opaque" not in check.finding.dtype:
        start.append(f"ctypes.memset({address}, 0, {size})  # Unlike a new tensor.")
    check.blocks[holder.made_in] += [*start, f"before = peek({address}, {size})"]
    if check.adapter.make and "was freed" not in check.finding.detail:
        reusing = f"[{check.steps.making()} for _ in range(8)]"
        check.blocks[index].append(f"other = {reusing}  # These reuse cached memory.")
    now = f"peek({address}, {size})"
    check.blocks[index].append(check.expect(f"the first bytes of {name}", "before", now))


def _source_leak(check: Check) -> None:
    if check.lending.is_buffer:
        check.expect_in_the_end("the buffer is still held", False, "not can_resize(lent)")
        return
    for index, step in check.imports():
        check.blocks[index] = [
            f"source = {check.steps.source(step, check.lending.offer('lent'))}",
            "watched.append(weakref.ref(source))",
            f"{step.result} = {check.steps.import_call(step, 'source')}",
            "del source",
        ]
    check.expect_in_the_end("sources alive", 0, "sum(ref() is not None for ref in watched)")


def _owner_leak(check: Check) -> None:
    if check.finding.detail.startswith("the source object"):
        _source_leak(check)
        return
    name = variable_for(check.finding.detail.split()[0])
    owner, counts = check.adapter.owner, check.steps.choices.counts_references
    for index, step in enumerate(check.finding.steps):
        if step.result != name:
            continue
        check.blocks[index].append(f"watched.append({name if counts else f'weakref.ref({name})'})")
        if owner and step.verb == "make" and not counts:
            owning = check.steps.sources.call(owner, name)
            check.blocks[index].append(f"watched.append(weakref.ref({owning}))")
    alive = "any(ref() is not None for ref in watched)"
    if counts:
        alive = "any(sys.getrefcount(watched[i]) > 2 for i in range(len(watched)))"
    check.expect_in_the_end(f"{name} or its memory's owner is still alive", False, alive)


def _heap_growth(check: Check) -> None:
    gauge, counter = "heap_in_use", check.adapter.counter
    if counter and check.steps.choices.uses_counter:
        gauge = check.steps.sources.name(counter, "counter")
    # A leak of whole tensors must not exhaust the machine.
    count = max(1, min(2000, (1 << 25) // check.lending.size))
    check.label, check.loop = "least growth in a round", f"measured_rounds({count}, {gauge})"


def _wrong_data(check: Check) -> None:
    index, name, holder = check.named_holder(r"^(\S+):")
    kind, typecode, block = holder.kind, check.lending.typecode, []
    shown = name
    if kind == "tensor" and check.adapter.read:
        shown, kind = check.steps.sources.call(check.adapter.read, name), "buffer"
    elif kind == "tensor":
        look, kind = check.look(name)
        shown, block = "look", [f"look = {look}"]
    observed = f'elements({struct_of(shown, kind)}, "{typecode}")'
    if kind == "buffer":
        observed = f'array.array("{typecode}", bytes({shown})).tolist()[:32]'
    block.append(check.expect(f"the values of {name}", check.lending.values(), observed))
    check.blocks[index] = block


def _exception_lost(check: Check) -> None:
    index, _ = check.blamed_step("drop", "export")
    drop = check.blocks[index].pop()
    check.blocks[index].append(check.expect("the exception", '"ZeroDivisionError"', drop))


def _crash(check: Check) -> None:
    check.label, check.runner = "how the process ends", "run_in_child"
    # A status could as well be a broken script's.
    check.shows_fault = lambda expected, observed: observed.startswith("SIG")


def _hang(check: Check) -> None:
    _crash(check)
    check.shows_fault = lambda expected, observed: observed == "a hang"


_RULES = {
    "missed-release": _missed_release,
    "double-release": _double_release,
    "early-release": _early_release,
    "wrong-deleter-argument": _wrong_deleter_argument,
    "dangling-export": _dangling_export,
    "owner-leak": _owner_leak,
    "heap-growth": _heap_growth,
    "wrong-data": _wrong_data,
    "exception-lost": _exception_lost,
    "crash": _crash,
    "hang": _hang,
    "protocol": protocol,
}
_REASONS = {
    "use-after-release": "only guard pages show a touch of released memory",
    "unclear-ownership": "it takes several cases to show that failed calls disagree",
    "deferred-release": "scripts do not measure what piles up between collections",
    "rss-growth": "scripts do not measure the process's size",
}


def check_for(steps: Steps) -> Check:
    rule, check = steps.finding.rule, Check(steps)
    if rule not in _RULES:
        raise Inexpressible(_REASONS.get(rule, f"scripts do not cover the rule {rule}"))
    _RULES[rule](check)
    return check
