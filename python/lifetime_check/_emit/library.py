"""Writes the calls of the target: its imports and exports on each path, and its adapter's own."""

from __future__ import annotations

import inspect
import sys
from typing import NamedTuple

from lifetime_check import _targets
from lifetime_check._adapter import Entry, ExchangeTable
from lifetime_check._bridge import Bridge
from lifetime_check._emit.finding import Finding, Inexpressible, Tensor, row_of
from lifetime_check._emit.lending import lent_name
from lifetime_check._emit.sources import Sources

# What written statements bind, so that nothing of the adapter's may be called so.
_VARIABLES = ("before", "box", "cycle", "lifecycle", "look", "new", "other", "source")


class Path(NamedTuple):
    # What passes: a "legacy" or a "versioned" struct, or a "buffer".
    form: str
    # What takes the result of an export, and the kind of `Held` that this gives.
    take: str
    kind: str = "struct"
    # An import is given an object with `__dlpack__`, and an export that method's keywords.
    is_method: bool = False


# In the order in which a script would rather look at a tensor: the legacy struct makes the
# shortest script, and works on the most releases.
PATHS = {
    "dlpack-object-legacy": Path("legacy", "take({})", is_method=True),
    "dlpack-legacy": Path("legacy", "take({})"),
    "dlpack-object-versioned": Path("versioned", "take_versioned({})", is_method=True),
    "buffer": Path("buffer", "memoryview({})", "buffer"),
    "dlpack-versioned": Path("versioned", "take_versioned({})"),
    "dlpack-exchange": Path("versioned", "{}"),
}


class Held(NamedTuple):
    text: str
    # "tensor", "struct" (a consumed export), "capsule" (an unconsumed one) or "buffer".
    kind: str

    @property
    def struct(self) -> str:
        return f"struct_in({self.text})" if self.kind == "capsule" else f"{self.text}.managed"


class Choices(NamedTuple):
    """What only running a script can tell."""

    # The export that shows a tensor's elements.
    look: Entry | None
    # The target asks an object for the legacy struct, also where it could have the other.
    asks_for_legacy: bool = False
    # The fault comes after a refusal.
    outlasts_refusals: bool = False
    # The tensors allow no weak reference.
    counts_references: bool = False
    # Only the adapter's counter sees the growth.
    uses_counter: bool = False


class Library:
    def __init__(self, finding: Finding) -> None:
        self.finding, self.choices = finding, Choices(None)
        self.adapter = _targets.load(*finding.target)
        kind, subject, _, make = finding.target
        # The function of --make, and whether it returns a bare capsule.
        self.maker = _targets.find_function(make) if make and "make" in finding.verbs else None
        self._makes_capsules = self.maker and type(self.maker()).__name__ == "PyCapsule"

        files = [m for name, m in sys.modules.items() if name.startswith("lifetime_check_adapter_")]
        namespace = next(vars(m) for m in files if m.__file__ == subject) if kind == "file" else {}
        holders = [step.result for step in finding.steps]
        lent = map(lent_name, range(len(finding.tensors)))
        self.sources = Sources(namespace, taken=[*_VARIABLES, *holders, *lent])
        dtypes = {tensor.dtype_name for tensor in finding.tensors}
        if len(dtypes) == 1 and "reimport" not in finding.verbs:
            self.sources.buffer_dtype = dtypes.pop()

    def entry(self, imports: bool) -> Entry:
        covered = {
            f"{entry.path}.{entry.name}".rstrip("."): entry
            for entry in self.adapter.entries
            if entry.imports == imports and entry.path in PATHS
        }
        wanted = self.finding.importer if imports else self.finding.exporter
        return row_of(covered, wanted, f"the path {wanted}")

    def exchange(self, entry: Entry, argument: str, **keywords: object) -> str:
        """A call of an import or an export."""
        if not isinstance(entry.call, ExchangeTable):
            return self.sources.call(entry.call, argument, **keywords)
        (tensor_type,) = inspect.getclosurevars(entry.call.accepts).nonlocals.values()
        helper = "exchange_import" if entry.imports else "exchange_export"
        return f"{helper}({self.sources.name(tensor_type, 'Tensor')}, {argument})"

    def export(self, entry: Entry, tensor: str, manner: str = "plain") -> str:
        if self._makes_capsules:
            return tensor
        path = PATHS[entry.path]
        keywords = Bridge.export_keywords(path.form == "versioned", manner)
        return self.exchange(entry, tensor, **(keywords if path.is_method else {}))

    def make(self, tensor: Tensor) -> str:
        if self.maker:
            return self.sources.call(self.maker)
        arguments = repr(tuple(tensor.shape)), repr(tensor.dtype_name)
        return self.sources.call(self.adapter.make, *arguments)

    def settle(self) -> str:
        sync = self.adapter.sync
        return f"{self.sources.call(sync)}\ngc.collect()" if sync else "gc.collect()"

    def look(self, tensor: str, wrapper: str = "needed(lambda: {})") -> Held:
        """An export that shows the tensor."""
        if self.choices.look is None:
            raise Inexpressible("the target has no export through which a script could look")
        path = PATHS[self.choices.look.path]
        taken = path.take.format(self.export(self.choices.look, tensor))
        return Held(wrapper.format(taken), path.kind)

    def address(self, held: Held) -> str:
        if held.kind == "tensor" and self.adapter.address:
            return self.sources.call(self.adapter.address, held.text)
        text, kind = self.look(held.text) if held.kind == "tensor" else held
        if kind == "buffer":
            return f"buffer_address({text})"
        # A look has to be held while its struct is read.
        return f"address_in({text})" if held.kind == "tensor" else f"first_element({held.struct})"
