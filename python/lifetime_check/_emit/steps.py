"""Writes a lifecycle's steps as statements."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from lifetime_check._emit.finding import Tensor, row_of
from lifetime_check._emit.lending import Lending, lent_name
from lifetime_check._emit.library import PATHS, Held, Library, Path
from lifetime_check._handover import handover


class _Row(NamedTuple):
    # Parted by semicolons. A word in braces stands for what the `Step` gives for it.
    statements: str
    # In their place, if the subject is a consumed struct.
    on_struct: str = ""
    producer: str = "Producer"


_NAME_SOURCE = "source = {source}"
_IMPORT = "{result} = {imported}"
_EXPORT = _Row("{result} = {taken}")
_CALL = _Row("with contextlib.suppress(Exception):\n    {called}")
_ROWS = {
    ("import", "plain"): _Row(_IMPORT),
    ("import", "copy"): _Row(_IMPORT),
    ("import", "old-producer"): _Row(_IMPORT, producer="OldProducer"),
    ("import", "twice"): _Row(
        "source = {source}; {result} = {imported}; is_refused(lambda: {imported}); del source"
    ),
    ("make", "plain"): _Row("{result} = {made}"),
    ("view", "plain"): _Row("{result} = {view}"),
    ("reimport", "plain"): _Row("{result} = {reimported}"),
    ("export", "plain"): _EXPORT,
    ("export", "copy"): _EXPORT,
    ("export", "other-device"): _EXPORT,
    ("export", "bad-stream"): _EXPORT,
    ("export", "old-version"): _EXPORT,
    ("export", "future-version"): _EXPORT,
    ("export", "unconsumed"): _Row("{result} = {exported}"),
    ("export", "with-exception"): _Row(
        "box = [{exported}]; {result} = {taken_from_box}; drop_while_raising(box)"
    ),
    ("read", "plain"): _Row("{reading}"),
    ("mutate", "plain"): _CALL,
    ("operate", "plain"): _CALL,
    ("drop", "plain"): _Row("del {subject}"),
    ("drop", "in-cycle"): _Row("cycle = [{subject}]; cycle.append(cycle); del {subject}, cycle"),
    ("drop", "on-thread"): _Row(
        "box = [{subject}]; del {subject}; drop_on_thread(box)", "release_on_thread({subject})"
    ),
    ("drop", "with-exception"): _Row(
        "box = [{subject}]; del {subject}; drop_while_raising(box)",
        "box = [native_holder({subject})]; del {subject}; drop_while_raising(box)",
    ),
    ("collect", "plain"): _Row("{settling}"),
    ("exit", "plain"): _Row("{keeping}"),
    # The script makes a loop of what lies between these.
    ("repeat", "plain"): _Row(""),
    ("repeat", "on-threads"): _Row(""),
    ("end", "plain"): _Row(""),
}
# Only plain drops can follow `exit`.
_AFTER_EXIT = _Row("kept_until_exit.append({subject})", "release_after_exit({subject})")


class Step:
    """A step, and the holder that it makes. A comparison may change it before it is written."""

    def __init__(self, library: Library, earlier: list[Step]) -> None:
        self._library, self.index = library, len(earlier)
        finding = library.finding
        self.verb, self.manner, self.result, self.subject, _, tensor = finding.steps[self.index]
        what = f"the step {self.verb} {self.manner}".removesuffix(" plain")
        row = row_of(_ROWS, (self.verb, self.manner), what)
        if "exit" in finding.verbs[: self.index]:
            row = _AFTER_EXIT

        # The holders that are alive after this step, each as the step that made it.
        self.alive: dict[str, Step] = dict(earlier[-1].alive) if earlier else {}
        self.parent = self.alive.get(self.subject, self)
        self.origin: Step = self.parent.origin if self.subject else self
        self.tensor: Tensor = self.parent.tensor if self.subject else finding.tensors[tensor]
        if self.verb == "drop":
            del self.alive[self.subject]
        if self.result:
            self.alive[self.result] = self

        is_on_struct = self.subject and self.parent.held.kind == "struct"
        self.templates = ((is_on_struct and row.on_struct) or row.statements).split("; ")
        self.before: list[str] = []
        self.after: list[str] = []
        self.producer, self.offer = row.producer, ""
        if self.verb == "import":
            asks_for_legacy = self.path.is_method and library.choices.asks_for_legacy
            form = "legacy" if asks_for_legacy else self.path.form
            self.lending = Lending(lent_name(tensor), self.tensor, form)
            if self.lending.is_buffer:
                self.name_source()

    def statements(self) -> list[str]:
        lines = [*self.before, *(line.format_map(self) for line in self.templates), *self.after]
        return list(filter(None, lines))

    def __getitem__(self, word: str) -> str:
        """Written on demand, since a target need offer only what the steps use."""
        library, call, subject = self._library, self._library.sources.call, self.subject
        words: dict[str, Callable[[], str]] = {
            "result": lambda: self.result,
            "subject": lambda: subject,
            "source": self._source,
            "imported": self._imported,
            "made": lambda: library.make(self.tensor),
            "view": lambda: call(library.adapter.view, subject),
            "reimported": lambda: call(handover(library.adapter, library.entry(True)), subject),
            "exported": lambda: library.export(library.entry(False), subject, self.manner),
            "taken": lambda: self.path.take.format(self["exported"]),
            "taken_from_box": lambda: self.path.take.format("box[0]"),
            "called": self._called,
            "reading": self._reading,
            "settling": library.settle,
            "keeping": self._keeping,
        }
        return words[word]()

    def name_source(self) -> None:
        if _NAME_SOURCE not in self.templates:
            self.templates = [_NAME_SOURCE, *self.templates, "del source"]

    def keep_capsule(self) -> None:
        self.before.append(f"capsules.append({self.lending.offer()})")
        self.offer = "capsules[-1]"

    @property
    def path(self) -> Path:
        return PATHS[self._library.entry(imports=self.verb != "export").path]

    @property
    def held(self) -> Held:
        if self.verb != "export":
            return Held(self.result, "tensor")
        return Held(self.result, "capsule" if self.manner == "unconsumed" else self.path.kind)

    def _source(self) -> str:
        offer = self.offer or self.lending.offer()
        device = f", device={self.tensor.device}" if self.tensor.device != 1 else ""
        return f"{self.producer}({offer}{device})" if self.path.is_method else offer

    def _imported(self) -> str:
        source = "source" if _NAME_SOURCE in self.templates else self._source()
        keywords = {"copy": True} if self.manner == "copy" else {}
        return self._library.exchange(self._library.entry(imports=True), source, **keywords)

    def _called(self) -> str:
        name = self._library.finding.steps[self.index].call
        calls = {declared.name: declared.call for declared in self._library.adapter.calls}
        return self._library.sources.call(row_of(calls, name, f"the call {name}"), self.subject)

    def _reading(self) -> str:
        """A read matters only if it is to blame. Comparisons of values add their own."""
        library, look = self._library, self._library.choices.look
        is_blamed = self.index == library.finding.at_step
        if self.parent.held.kind != "tensor":
            return library.settle() if is_blamed else ""
        if library.adapter.read:
            return library.sources.call(library.adapter.read, self.subject) if is_blamed else ""
        if look and (is_blamed or look.function == library.finding.function):
            return library.look(self.subject, wrapper="{}").text
        return ""

    def _keeping(self) -> str:
        dropped = {later.subject for later in self._library.finding.steps[self.index :]}
        kept = (name for name in self.alive if name not in dropped)
        return "\n".join(f"kept_until_exit.append({name})" for name in kept)
