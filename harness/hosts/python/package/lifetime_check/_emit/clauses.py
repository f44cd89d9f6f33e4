"""Writes the comparison for each clause of the rule `protocol`."""

from __future__ import annotations

from lifetime_check._emit.check import Check, struct_of
from lifetime_check._emit.finding import Inexpressible


def _used_capsule_taken(check: Check) -> None:
    block = check.blocks[check.blamed_step("import")[0]]
    block[-2] = check.expect("a used capsule is refused", True, block[-2])


def _major_version_accepted(check: Check) -> None:
    _, step = check.blamed_step("import")
    source = check.steps.source(step, check.lending.offer("lent"))
    label = f"major version {check.finding.tensor.major_version} is refused"
    refused = f"is_refused(lambda: {check.steps.import_call(step, source)})"
    check.blocks[:] = [[] for _ in check.blocks]
    check.after = [check.expect(label, True, refused)]


def _capsule_not_renamed(check: Check) -> None:
    index, step = check.blamed_step("import")
    check.blocks[index] = [
        f"capsule = {check.lending.offer('lent')}",
        *check.steps.importing(step, "capsule"),
        check.expect("the capsule is renamed", True, 'b"used_" in capsule_name(capsule)'),
    ]


def _import_is_no_copy(check: Check) -> None:
    index, step = check.blamed_step("import")
    # Sharing a copy that the producer has made would be right.
    source = check.steps.source(step, check.lending.offer("lent"), "ProducerWithoutCopies")
    check.blocks[index] = [
        f"{step.result} = {check.steps.import_call(step, source)}",
        check.expect("the copy shares memory", False, check.is_lent(step.result, "tensor")),
    ]


def _export_is_no_copy(check: Check) -> None:
    index, step = check.blamed_step("export")
    copy = check.address(step.result, "export")
    shares = f"{copy} == {check.address(step.subject, 'tensor')}"
    check.blocks[index].append(check.expect("the copy shares memory", False, shares))


def _read_only_ignored(check: Check) -> None:
    index, step = check.blamed_step("read")
    name, kind, block = step.subject, check.steps.holders[index][step.subject].kind, []
    if kind == "tensor":
        look, kind = check.look(name)
        name, block = "look", [f"look = {look}"]
    # The legacy struct has no flags, and so makes no promise.
    flag = f'getattr({struct_of(name, kind)}, "flags", 1) & 1'
    flag = f"{name}.readonly" if kind == "buffer" else flag
    observed = f"{check.is_lent(name, kind)} and not {flag}"
    block.append(check.expect("read-only memory is exported as writable", False, observed))
    check.blocks[index] = block


def _versioned_unasked(check: Check) -> None:
    index, step = check.blamed_step("export")
    capsule = check.steps.export_call(check.steps.entry(imports=False), step.subject, step.word)
    comparison = check.expect("the capsule's name", 'b"dltensor"', f"capsule_name({capsule})")
    check.blocks[index:] = [[comparison], *([] for _ in check.blocks[index + 1 :])]


def protocol(check: Check) -> None:
    clauses = {
        "already used": _used_capsule_taken,
        "accepts major version": _major_version_accepted,
        "without renaming": _capsule_not_renamed,
        "shares the lent memory": _import_is_no_copy,
        "shares its owner's memory": _export_is_no_copy,
        "read-only flag": _read_only_ignored,
        "exports the versioned struct": _versioned_unasked,
    }
    for words, add in clauses.items():
        if words in check.finding.detail:
            add(check)
            return
    raise Inexpressible(f"scripts do not cover this clause: {check.finding.detail}")
