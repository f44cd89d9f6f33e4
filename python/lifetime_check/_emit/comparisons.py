"""Adds to a script the comparison that shows a clause to be broken."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import partial

from lifetime_check._emit.finding import Inexpressible, row_of
from lifetime_check._emit.lending import reach
from lifetime_check._emit.library import Held
from lifetime_check._emit.script import Script
from lifetime_check._emit.steps import Step


def _lent(script: Script) -> list[str]:
    return sorted({step.lending.name for step in script.imports})


def _is_lent(script: Script, holder: Step, held: Held) -> str:
    return f"{script.library.address(held)} == {holder.origin.lending.first_element()}"


def _shown(script: Script, step: Step, held: Held) -> Held:
    """The holder if it is an export, or else an export of it. That takes the place of the read."""
    step.templates = []
    if held.kind != "tensor":
        return held
    look = script.library.look(held.text)
    step.before.append(f"look = {look.text}")
    return Held("look", look.kind)


def _releases(script: Script, is_wrong: Callable[[int, int], bool]) -> None:
    if script.imports[0].lending.is_buffer:
        if is_wrong is operator.gt:
            raise Inexpressible(_REASONS["buffer-released-twice"])
        return _source_alive(script)
    for step in script.imports:
        step.lending.is_counted = True
        step.keep_capsule()
    script.expect_in_the_end("deleter calls", "len(capsules)", "releases()")
    script.shows_fault = lambda expected, observed: is_wrong(int(observed), int(expected))


def _wrong_argument(script: Script) -> None:
    for step in script.imports:
        step.lending.is_counted = True
    right = (f"deleted.count(addressof({name}))" for name in _lent(script))
    strays = " - ".join(["len(deleted)", *right])
    script.expect_in_the_end("deleter calls with another pointer than the struct's", 0, strays)


def _source_alive(script: Script) -> None:
    if script.imports[0].lending.is_buffer:
        held = " or ".join(f"not can_resize({name})" for name in _lent(script))
        return script.expect_in_the_end("the buffer is still held", False, held)
    for step in script.imports:
        step.name_source()
        step.templates.insert(1, "watched.append(weakref.ref(source))")
    script.expect_in_the_end("sources alive", 0, "sum(ref() is not None for ref in watched)")


def _owner_alive(script: Script) -> None:
    library, name = script.library, script.blamed_holder()[1].result
    watch, alive = "weakref.ref({})", "any(ref() is not None for ref in watched)"
    owner = library.adapter.owner
    if library.choices.counts_references:
        watch, alive = "{}", "any(sys.getrefcount(watched[i]) > 2 for i in range(len(watched)))"
        owner = None
    for step in (step for step in script.steps if step.result == name):
        owners = [library.sources.call(owner, name)] if owner and step.verb == "make" else []
        step.after += [f"watched.append({watch.format(each)})" for each in (name, *owners)]
    script.expect_in_the_end(f"{name} or its memory's owner is still alive", False, alive)


def _released_early(script: Script) -> None:
    step, holder = script.blamed_holder()
    origin, lending = holder.origin, holder.origin.lending
    others = [other for other in script.imports if other is not origin]
    for other in others:
        if other.lending.name == lending.name:
            other.lending.name = "other"
    lending.is_counted, released = True, "bool(deleted)"
    if lending.is_buffer:
        origin.templates.remove("del source")
        is_rebound = any(origin.index < other.index <= step.index for other in others)
        released = f"can_resize({lending.name}{'' if is_rebound else ', source'})"
    label = f"{holder.result} points into memory that its lender may free"
    observed = f"{_is_lent(script, holder, holder.held)} and {released}"
    step.after.append(script.expect(label, False, observed))


def _new_tensors(script: Script, holder: Step) -> str:
    making = f"[{script.library.make(holder.tensor)} for _ in range(8)]"
    return f"new = {making}  # These reuse cached memory."


def _data_changed(script: Script) -> None:
    """It only reads, since the memory is the target's, and may well be a user's file."""
    step, holder = script.blamed_holder()
    count = 1 if script.library.maker else math.prod(holder.tensor.shape)
    size = min(16, holder.tensor.item_size * count)
    data = f"peek({script.library.address(holder.held)}, {size})"
    perturbing = "libc.mallopt(-6, 0x55)  # M_PERTURB: free() overwrites what it is given."
    holder.after += [perturbing, f"before = {data}"]
    # As the harness does, when it reads an export.
    if step.verb == "read" and "make" in script.finding.verbs:
        step.after.append(_new_tensors(script, holder))
    step.after.append(script.expect(f"the first bytes of {holder.result}", "before", data))


def _data_reused(script: Script) -> None:
    step, holder = script.blamed_holder()
    address = script.library.address
    holder.after.append(f"before = {address(holder.held)}")
    shares = f"before in [{address(Held('other', 'tensor'))} for other in new]"
    label = f"a new tensor has the memory of {holder.result}"
    step.after += [_new_tensors(script, holder), script.expect(label, False, shares)]


def _part_changed(script: Script, part: str = "") -> None:
    part = part or script.finding.fields[1]
    if part == "data":
        return _data_changed(script)
    step, holder = script.blamed_holder()
    if holder.held.kind == "buffer":
        raise Inexpressible("a memoryview copies its export's shape and strides")
    managed = holder.held.struct
    first = now = f"bytes({managed}).hex()"
    if part != "struct":
        first = f"{managed}.tensor.{part}[: {managed}.tensor.ndim]"
        now = f"{managed}.tensor.{part}[: len(before)]"
    holder.after.append(f"before = {first}")
    step.after.append(script.expect(f"the {part} of {holder.result}", "before", now))


def _values(script: Script) -> None:
    step, holder = script.blamed_holder()
    held, lending, read = holder.held, holder.origin.lending, script.library.adapter.read
    if held.kind == "tensor" and read:
        held = Held(script.library.sources.call(read, held.text), "buffer")
    held = _shown(script, step, held)
    observed = f'elements({held.struct}, "{lending.typecode}")'
    if held.kind == "buffer":
        observed = f'array.array("{lending.typecode}", bytes({held.text})).tolist()[:32]'
    step.after.append(script.expect(f"the values of {holder.result}", lending.values(), observed))


def _read_only_ignored(script: Script) -> None:
    step = script.blamed_step("read", where=lambda step: step.tensor.read_only)
    held = _shown(script, step, step.parent.held)
    # The legacy struct has no flags, and so makes no promise.
    flag = f'getattr({held.struct}, "flags", 1) & 1'
    flag = f"{held.text}.readonly" if held.kind == "buffer" else flag
    observed = f"{_is_lent(script, step.parent, held)} and not {flag}"
    step.after.append(script.expect("read-only memory is exported as writable", False, observed))


def _copy_aliases(script: Script, verb: str) -> None:
    step, address = script.blamed_step(verb), script.library.address
    # Sharing a copy that the producer has made would be right.
    step.producer = "ProducerWithoutCopies"
    original = address(step.parent.held) if step.subject else step.lending.first_element()
    shares = f"{address(step.held)} == {original}"
    step.after.append(script.expect("the copy shares memory", False, shares))


def _exception_lost(script: Script) -> None:
    templates = script.blamed_step("drop", "export").templates
    templates[-1] = script.expect("the exception", '"ZeroDivisionError"', templates[-1])


def _used_capsule_taken(script: Script) -> None:
    templates = script.blamed_step("import").templates
    templates[-2] = script.expect("a used capsule is refused", True, templates[-2])


def _major_version_accepted(script: Script) -> None:
    refused = f"is_refused(lambda: {script.blamed_step('import')['imported']})"
    label = f"major version {script.finding.fields[0]} is refused"
    script.steps, script.ending = [], [script.expect(label, True, refused)]


def _versioned_unasked(script: Script) -> None:
    step = script.blamed_step("export")
    name = f"capsule_name({step['exported']})"
    step.templates, step.after = [], [script.expect("the capsule's name", 'b"dltensor"', name)]
    del script.steps[step.index + 1 :]


def _not_renamed(script: Script) -> None:
    step = script.blamed_step("import")
    step.keep_capsule()
    renamed = 'b"used_" in capsule_name(capsules[-1])'
    step.after.append(script.expect("the capsule is renamed", True, renamed))


def _growth(script: Script) -> None:
    # A snapshot sees in one call what a script needs a loop for.
    script.finding = script.finding._replace(in_loop=True)
    library, gauge = script.library, "heap_in_use"
    if library.adapter.counter and library.choices.uses_counter:
        gauge = library.sources.name(library.adapter.counter, "counter")
    # A leak of whole tensors must not exhaust the machine.
    size = max(sum(reach(tensor)) for tensor in script.finding.tensors)
    count = max(1, min(2000, (1 << 25) // size))
    script.label, script.loop = "least growth in a round", f"measured_rounds({count}, {gauge})"


def _ending(script: Script, start: str) -> None:
    script.label, script.runs_in_child = "how the process ends", True
    script.shows_fault = lambda expected, observed: observed.startswith(start)


_TOO_FEW = partial(_releases, is_wrong=operator.lt)
_TOO_MANY = partial(_releases, is_wrong=operator.gt)
# A status could as well be a broken script's.
_CRASH = partial(_ending, start="SIG")
_COMPARISONS: dict[str, Callable[[Script], None]] = {
    "deleter-not-called": _TOO_FEW,
    "loop-kept-blobs": _TOO_FEW,
    "deleter-called-twice": _TOO_MANY,
    "deleter-and-capsule": _TOO_MANY,
    "loop-released-twice": _TOO_MANY,
    "wrong-argument": _wrong_argument,
    "argument-kept": _source_alive,
    "buffer-not-ended": _source_alive,
    "source-alive": _source_alive,
    "owner-alive": _owner_alive,
    "released-under-tensor": _released_early,
    "released-under-export": _released_early,
    "buffer-ended-early": _released_early,
    "freed-under-tensor": _data_changed,
    "export-data-changed": _data_changed,
    "export-data-unreadable": _data_changed,
    "export-data-reused": _data_reused,
    "export-part-freed": _part_changed,
    "export-unreadable": partial(_part_changed, part="struct"),
    "export-struct-changed": partial(_part_changed, part="struct"),
    "export-shape-changed": partial(_part_changed, part="shape"),
    "export-strides-changed": partial(_part_changed, part="strides"),
    "shape-differs": _values,
    "values-differ": _values,
    "values-unreadable": _values,
    "read-only-ignored": _read_only_ignored,
    "import-copy-aliases": partial(_copy_aliases, verb="import"),
    "export-copy-aliases": partial(_copy_aliases, verb="export"),
    "capsule-not-renamed": _not_renamed,
    "copied-without-renaming": _not_renamed,
    "versioned-unasked": _versioned_unasked,
    "versioned-for-old-version": _versioned_unasked,
    "major-version-accepted": _major_version_accepted,
    "used-capsule-taken": _used_capsule_taken,
    "exception-lost": _exception_lost,
    "heap-grows": _growth,
    "blocks-lost": _growth,
    "unmetered-heap-grows": _growth,
    "died-of-signal": _CRASH,
    "exited": _CRASH,
    "timed-out": partial(_ending, start="a hang"),
}
_REASONS = {
    "touched-after-release": "only guard pages show a touch of released memory",
    "transient-touched": "only guard pages show a touch of released memory",
    "buffer-released-twice": "no buffer of the standard library counts its releases",
    "failures-disagree": "it takes several cases to show that failed calls disagree",
}


def comparison_for(clause: str) -> Callable[[Script], None]:
    reason = f", since {_REASONS[clause]}" if clause in _REASONS else ""
    return row_of(_COMPARISONS, clause, f"the clause {clause}{reason}")
