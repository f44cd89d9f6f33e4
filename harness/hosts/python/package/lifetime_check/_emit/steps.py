"""Writes a lifecycle's steps as statements."""

from __future__ import annotations

import inspect
from typing import NamedTuple

from lifetime_check._adapter import DLPACK_OBJECTS, Adapter, Entry, ExchangeTable
from lifetime_check._bridge import Bridge
from lifetime_check._emit.definitions import Definitions
from lifetime_check._emit.finding import Finding, Inexpressible, Step
from lifetime_check._emit.lending import Lending
from lifetime_check._emit.origins import Namespace
from lifetime_check._emit.sources import Sources
from lifetime_check._handover import handover

# What written statements bind, so that nothing of the adapter's may be called so.
_VARIABLES = ("before", "box", "capsule", "cycle", "lent", "lifecycle", "look", "other", "source")


class Target(NamedTuple):
    adapter: Adapter
    # The globals of the adapter's file, if there is one.
    namespace: Namespace
    # The function of --make, and whether it returns a bare capsule.
    maker: object
    makes_capsules: bool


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


class Holder(NamedTuple):
    # "tensor", "export" (a consumed struct), "capsule" (an unconsumed one) or "buffer".
    kind: str
    # The steps that made it, and the import or `make` that it descends from.
    made_in: int
    origin: int


class Steps:
    def __init__(self, finding: Finding, target: Target, choices: Choices) -> None:
        self.finding, self.target, self.choices = finding, target, choices
        self.definitions = Definitions()
        names = (*_VARIABLES, *(step.result for step in finding.steps))
        self.sources = Sources(self.definitions, target.namespace, names)
        if not any(step.verb == "reimport" for step in finding.steps):
            self.sources.buffer_dtype = finding.dtype
        path = finding.importer.partition(".")[0]
        versioned = path.endswith(("versioned", "exchange"))
        if path in DLPACK_OBJECTS and choices.asks_for_legacy:
            versioned = False
        self.lending = Lending(finding, path, versioned)
        # For each step, its statements, and the holders that are alive after it.
        self.blocks: list[list[str]] = []
        self.holders: list[dict[str, Holder]] = []
        live: dict[str, Holder] = {}
        for index, step in enumerate(finding.steps):
            self.holders.append(live)
            self.blocks.append(self._statements(index, step))
            live = {n: h for n, h in live.items() if step.verb != "drop" or n != step.subject}
            if step.result:
                origin = live[step.subject].origin if step.subject else index
                live[step.result] = Holder(self._kind_of(step), index, origin)
            self.holders[index] = live

    def entry(self, imports: bool) -> Entry:
        wanted = self.finding.importer if imports else self.finding.exporter
        for entry in self.target.adapter.entries:
            if entry.imports == imports and f"{entry.path}.{entry.name}".rstrip(".") == wanted:
                if entry.path == "arrow":
                    break
                return entry
        raise Inexpressible(f"scripts do not cover the path {wanted}")

    def _kind_of(self, step: Step) -> str:
        if step.verb != "export":
            return "tensor"
        if self.entry(imports=False).path == "buffer":
            return "buffer"
        return "capsule" if step.word == "unconsumed" else "export"

    def _statements(self, index: int, step: Step) -> list[str]:
        adapter, call = self.target.adapter, self.sources.call
        if step.verb == "import":
            return self.importing(step)
        if step.verb == "make":
            return [f"{step.result} = {self.making()}"]
        if step.verb == "view":
            return [f"{step.result} = {call(adapter.view, step.subject)}"]
        if step.verb == "reimport":
            return [f"{step.result} = {call(handover(adapter, self.entry(True)), step.subject)}"]
        if step.verb == "export":
            return self._exporting(step)
        if step.verb in ("mutate", "operate"):
            calls = {declared.name: declared.call for declared in adapter.calls}
            if step.word not in calls:
                raise Inexpressible(f"scripts do not cover the call {step.word}")
            statement = call(calls[step.word], step.subject)
            return ["with contextlib.suppress(Exception):", f"    {statement}"]
        if step.verb == "drop":
            return self._dropping(index, step)
        if step.verb == "read":
            return self._reading(index, step)
        if step.verb == "exit" and self.holders[index]:
            later = {later.subject for later in self.finding.steps[index:]}
            kept = [name for name in self.holders[index] if name not in later]
            return [f"kept_until_exit.append({name})" for name in kept]
        return self.settling() if step.verb == "collect" else []

    def settling(self) -> list[str]:
        sync = self.target.adapter.sync
        return [*([self.sources.call(sync)] if sync else []), "gc.collect()"]

    def making(self) -> str:
        if self.target.maker:
            return self.sources.call(self.target.maker)
        shape, dtype = tuple(self.finding.tensor.shape), self.finding.dtype
        return self.sources.call(self.target.adapter.make, repr(shape), repr(dtype))

    def _exchange_type(self, table: ExchangeTable) -> str:
        (tensor_type,) = inspect.getclosurevars(table.accepts).nonlocals.values()
        return self.sources.name(tensor_type, "Tensor")

    def source(self, step: Step, offer: str, producer: str = "Producer") -> str:
        """What the import takes, given a capsule or a memoryview."""
        if self.entry(imports=True).path not in DLPACK_OBJECTS:
            return offer
        device = self.finding.tensor.device
        producer = "OldProducer" if step.word == "old-producer" else producer
        return f"{producer}({offer}{f', device={device}' if device != 1 else ''})"

    def import_call(self, step: Step, source: str) -> str:
        call = self.entry(imports=True).call
        if isinstance(call, ExchangeTable):
            return f"exchange_import({self._exchange_type(call)}, {source})"
        return self.sources.call(call, source, **({"copy": True} if step.word == "copy" else {}))

    def importing(self, step: Step, offer: str = "") -> list[str]:
        if self.entry(imports=True).path == "buffer":
            self.lending.check_buffer()
        source = self.source(step, offer or self.lending.offer("lent"))
        if step.word != "twice" and not self.lending.is_buffer:
            return [f"{step.result} = {self.import_call(step, source)}"]
        call = self.import_call(step, "source")
        again = [f"is_refused(lambda: {call})"] if step.word == "twice" else []
        return [f"source = {source}", f"{step.result} = {call}", *again, "del source"]

    def export_call(self, entry: Entry, tensor: str, manner: str = "") -> str:
        """An unconsumed capsule, a memoryview, or from the C exchange API an `Export`."""
        if isinstance(entry.call, ExchangeTable):
            return f"exchange_export({self._exchange_type(entry.call)}, {tensor})"
        if entry.path == "buffer":
            return f"memoryview({self.sources.call(entry.call, tensor)})"
        if self.target.makes_capsules:
            return tensor
        versioned = entry.path.endswith("versioned")
        keywords = Bridge.export_keywords(versioned, manner) if entry.path in DLPACK_OBJECTS else {}
        return self.sources.call(entry.call, tensor, **keywords)

    @staticmethod
    def consumed(entry: Entry, exported: str) -> str:
        if entry.path in ("buffer", "dlpack-exchange"):
            return exported
        return f"take{'_versioned' if entry.path.endswith('versioned') else ''}({exported})"

    def _exporting(self, step: Step) -> list[str]:
        entry = self.entry(imports=False)
        exported = self.export_call(entry, step.subject, step.word)
        if step.word == "with-exception":
            taken = self.consumed(entry, "box[0]")
            return [f"box = [{exported}]", f"{step.result} = {taken}", "drop_while_raising(box)"]
        held = exported if step.word == "unconsumed" else self.consumed(entry, exported)
        return [f"{step.result} = {held}"]

    def _dropping(self, index: int, step: Step) -> list[str]:
        name = step.subject
        is_struct = self.holders[index][name].kind == "export"
        if any(earlier.verb == "exit" for earlier in self.finding.steps[:index]):
            return [
                f"release_after_exit({name})" if is_struct else f"kept_until_exit.append({name})"
            ]
        if step.word == "on-thread" and is_struct:
            return [f"release_on_thread({name})"]
        if step.word == "on-thread":
            return [f"box = [{name}]", f"del {name}", "drop_on_thread(box)"]
        if step.word == "with-exception":
            held = f"native_holder({name})" if is_struct else name
            return [f"box = [{held}]", f"del {name}", "drop_while_raising(box)"]
        if step.word == "in-cycle":
            return [f"cycle = [{name}]", "cycle.append(cycle)", f"del {name}, cycle"]
        return [f"del {name}"]

    def _reading(self, index: int, step: Step) -> list[str]:
        """A read matters only if it is to blame. Checks of values add their own."""
        finding, look = self.finding, self.choices.look
        is_there = index == finding.at_step
        if self.holders[index][step.subject].kind != "tensor":
            return self.settling() if is_there else []
        if self.target.adapter.read:
            return [self.sources.call(self.target.adapter.read, step.subject)] if is_there else []
        if look and (is_there or look.function == finding.function):
            return [self.looking(step.subject)[0]]
        return []

    def looking(self, tensor: str) -> tuple[str, str]:
        """An export that shows the tensor, and its kind."""
        look = self.choices.look
        if look is None:
            raise Inexpressible("the target has no export through which a script could look")
        kind = "buffer" if look.path == "buffer" else "export"
        return self.consumed(look, self.export_call(look, tensor)), kind
