"""Repeats one test until it is clear whether it loses anything. docs/pytest.md has the method."""

from __future__ import annotations

import gc
import itertools
import threading
import time
from typing import Any

from lifetime_check._bridge import collect_garbage
from lifetime_check._suite import authors, losses
from lifetime_check._suite.meters import HANDLES, Gauge, Meters, Site
from lifetime_check._suite.subject import NotRepeatable, Subject

Finding = dict[str, Any]

_LONGEST_SCREEN = 8
_EARLY_ROUNDS, _LATE_ROUNDS = range(3), range(3, 6)
_SHORTEST_TELLING_STRETCH, _LONGEST_STRETCH = 16, 256
# Any of these ends a loop that still rises: so many runs, once so many seconds have passed.
_ENOUGH = ((5000, 0), (1200, 4), (300, 15), (32, 60))
# For a loss that an earlier test has shown to be no cache.
_ENOUGH_IF_FAMILIAR = 32
_MOST_MEMORY = 1 << 30
_PATIENCE = 2

# A rise of less than this per run is noise.
_LEAST_RISE = {
    **dict.fromkeys((*HANDLES, Gauge.BLOCKS, Gauge.OBJECTS), 0.25),
    Gauge.BYTES: 64,
    Gauge.VIRTUAL: 2048,
}
_HANDLE_NAMES = ("thread", "file descriptor", "mapping")


def _rising(rise: list[int], runs: int) -> set[Gauge]:
    return {gauge for gauge, least in _LEAST_RISE.items() if rise[gauge] >= least * runs}


def _unsettled(rise: list[int], runs: int) -> set[Gauge]:
    """Falling blocks count too, since old ones that are freed can hide new ones that are lost."""
    is_falling = -rise[Gauge.BLOCKS] >= _LEAST_RISE[Gauge.BLOCKS] * runs
    return _rising(rise, runs) | ({Gauge.BLOCKS} if is_falling else set())


def _counted(count: float, noun: str) -> str:
    shown = f"{count:,.0f}" if count >= 10 else f"{count:.2g}"
    return f"{shown} {noun}{'s' * (shown != '1')}"


class Examination:
    def __init__(self, subject: Subject, meters: Meters, familiar: set[object]) -> None:
        """`familiar` has the places of the losses that have been confirmed."""
        self._subject, self._meters, self._familiar = subject, meters, familiar
        self._suspects: set[Gauge] = set()
        self._unsettled_last: set[Gauge] = set(Gauge)
        self._sites: list[Site] = []
        # As Census.drifts gives them.
        self._drifts: list[tuple[str, int, int, int, bool]] = []
        # Since the screen.
        self._runs = 0
        self._total = [0] * len(Gauge)
        # The process has lost so much that it should not go on to other tests.
        self.is_spent = False
        self.miscounted = ""

    def finding(self) -> Finding | None:
        gc.freeze()
        self._subject.run()
        self._census = self._subject.census()
        self.miscounted = self._census.miscounted
        try:
            self._screen()
            if self._suspects.intersection(HANDLES):
                if found := self._lost_handles():
                    return found
                self._screen()
            if Gauge.BLOCKS in self._suspects:
                self._find_sites()
            self._outlast_caches()
            return self._lost_references(-1) or self._lost_memory() or self._lost_references(1)
        finally:
            self._meters.forget()
            if any(change < 0 for _, change, *_ in self._drifts):
                self._census.keep_spares()

    def _screen(self) -> None:
        """Ends at two quiet runs in a row; otherwise what rose in the last ones is suspect."""
        rises: list[list[int]] = []
        quiet = 0
        collect_garbage()
        self._census.start()
        while len(rises) < _LONGEST_SCREEN:
            rises.append(self._meters.rise_during(self._subject.run))
            self._drifts = self._census.drifts(1)
            rising = _rising(rises[-1], 1)
            # A table may still be finding its size, so only the second must leave the bytes alone.
            is_quiet = rising <= {Gauge.BYTES} and rises[-1][Gauge.BLOCKS] == 0
            quiet = quiet + 1 if is_quiet and not self._drifts else 0
            if quiet >= 2 and not rising:
                self._suspects = set()
                return
        last = rises[_LONGEST_SCREEN // 2 :]
        self._suspects = _rising([sum(column) for column in zip(*last)], len(last))
        levels = [0, *itertools.accumulate(rise[Gauge.BLOCKS] for rise in rises)]
        # A thread that has just ended may still have a block, and tracking is dear.
        if max(levels) - min(levels) <= 1:
            self._suspects.discard(Gauge.BLOCKS)
        elif any(rise[Gauge.BLOCKS] for rise in last):
            self._suspects.add(Gauge.BLOCKS)

    def _run_stretch(self, runs: int) -> None:
        rise = self._meters.rise_during(lambda: self._subject.run(runs))
        self._runs += runs
        self._total = [before + more for before, more in zip(self._total, rise)]
        # Something that is freed once can level one stretch, so it takes two to clear a gauge.
        unsettled = _unsettled(rise, runs)
        if self._sites and runs < _SHORTEST_TELLING_STRETCH:
            unsettled.add(Gauge.BLOCKS)
        self._suspects &= unsettled | (self._unsettled_last - set(HANDLES))
        self._unsettled_last = unsettled
        if self._drifts:
            self._drifts = self._census.drifts(runs)
        self.is_spent = self._total[Gauge.RESIDENT] > _MOST_MEMORY / 8

    def _has_run_enough(self, start: float) -> bool:
        seconds = time.monotonic() - start
        return any(self._runs >= runs and seconds >= least for runs, least in _ENOUGH)

    def _lost_handles(self) -> Finding | None:
        start = time.monotonic()
        while kinds := [kind for kind in HANDLES if kind in self._suspects]:
            kind = max(kinds, key=lambda one: self._total[one] / self._meters.telling_rise(one))
            room = self._meters.telling_rise(kind) - self._total[kind]
            if room <= 0 or self._has_run_enough(start):
                self._wait_for_late_closing(kind)
                return self._handle_finding(kind)
            self._run_stretch(1 if self._total[kind] >= self._runs else 4)
        return None

    def _wait_for_late_closing(self, kind: Gauge) -> None:
        """Other threads may end, or close what they were given, a little later."""
        fall, end = 0, time.monotonic() + _PATIENCE
        while self._meters.level(Gauge.THREADS) > 1 and time.monotonic() < end:
            fall -= self._meters.rise_during(lambda: time.sleep(0.05))[kind]
            if fall > self._total[kind] / 2:
                raise NotRepeatable(f"its {_HANDLE_NAMES[kind]}s outlast it for a while")

    def _handle_finding(self, kind: Gauge) -> Finding:
        self.is_spent = True
        threads = set(threading.enumerate())
        name = self._meters.name_handles_of(lambda: self._subject.run(4), kind)
        if kind is Gauge.THREADS:
            name = next((new.name for new in threading.enumerate() if new not in threads), name)
        lost = _counted(self._total[kind] / self._runs, _HANDLE_NAMES[kind])
        seen = f"each run leaves {lost} behind, such as {name}"
        return {"rule": "handle-growth", "seen": seen + self._extent()}

    def _extent(self) -> str:
        return f"; that went on through {self._runs:,} runs"

    def _track(self, rounds: int) -> list[Site]:
        for _ in range(rounds):
            self._meters.track(lambda: authors.run_apart(self._subject.run))
        self._subject.run()
        return self._meters.sites()

    def _find_sites(self) -> None:
        sites = [
            site
            for site in self._track(1 + len(_EARLY_ROUNDS))
            if losses.loses_in(site, _EARLY_ROUNDS)
            and losses.is_on_behalf_of_the_test(site, self._subject)
        ]
        self._sites = losses.without_immortals(sites) if sites else []
        # From here on the blocks answer for their bytes, and for references to their types.
        self._census.let_types_gain()
        self._suspects -= {Gauge.BYTES} if self._sites else {Gauge.BLOCKS, Gauge.BYTES}

    def _is_familiar(self) -> bool:
        """Whether the function's other parameters, or other tests, have confirmed the suspicion."""
        if self._subject.function_id() in self._familiar:
            return True
        if Gauge.BLOCKS in self._suspects:
            places = ({site.stack, losses.native_part(site)} for site in self._sites)
            return all(place & self._familiar for place in places)
        return bool(self._drifts) and self._drifts[0][0] in self._familiar

    def _outlast_caches(self) -> None:
        start, runs = time.monotonic(), 4
        self._runs, self._total = 0, [0] * len(Gauge)
        self._unsettled_last = set(Gauge)
        collect_garbage()
        self._census.start()
        while (self._suspects or self._drifts) and not self._has_run_enough(start):
            is_robbed = any(-total > holders > 0 for _, _, total, holders, _ in self._drifts)
            is_familiar = self._runs >= _ENOUGH_IF_FAMILIAR and self._is_familiar()
            room = _MOST_MEMORY - max(self._total[Gauge.RESIDENT], self._total[Gauge.BYTES])
            if (is_robbed and self._runs > 4) or is_familiar or room < _MOST_MEMORY / 2:
                break
            self._run_stretch(runs)
            runs = min(2 * runs, _LONGEST_STRETCH)

    def _lost_references(self, sign: int) -> Finding | None:
        drifts = [drift for drift in self._drifts if drift[1] * sign > 0]
        if not drifts:
            return None
        label, _, total, *_ = drifts[0]
        if sign < 0:
            lost = _counted(-total / self._runs, "reference")
            seen = f"`{label}` loses {lost} in each run"
            return {"rule": "stolen-reference", "seen": seen + self._extent()}
        holder = losses.holder_of_references(self._census.first_suspect(), total, self._subject)
        if holder is None:
            return None
        self._familiar.add(label)
        seen = f"`{label}` gains {_counted(total / self._runs, 'reference')} in each run"
        return {"rule": "owner-leak", "seen": seen + self._extent(), "held_by": holder.words}

    def _lost_memory(self) -> Finding | None:
        if Gauge.BLOCKS in self._suspects:
            return self._lost_blocks()
        for gauge, rule, noun, place in (
            (Gauge.OBJECTS, "heap-growth", "object", ""),
            (Gauge.BYTES, "heap-growth", "byte", " in a block that grows"),
            (Gauge.VIRTUAL, "rss-growth", "byte", " outside the heap"),
        ):
            if gauge in self._suspects & self._unsettled_last:
                seen = f"each run loses {_counted(self._total[gauge] / self._runs, noun)}{place}"
                return {"rule": rule, "seen": seen + self._extent()}
        return None

    def _lost_blocks(self) -> Finding | None:
        """A cache would by now have let go of the first blocks, or stopped taking new ones."""
        early = {site.stack for site in self._sites}
        tracked = self._track(len(_LATE_ROUNDS))
        sites = [
            site
            for site in tracked
            if site.stack in early
            and losses.loses_in(site, _EARLY_ROUNDS)
            and losses.loses_in(site, _LATE_ROUNDS)
        ]
        sites, holder = losses.lost_among(sites, tracked, self._subject)
        if not sites:
            return None
        # Where an object is made says little about who will keep it.
        self._familiar |= {self._subject.function_id(), *(site.stack for site in sites)}
        if not holder.is_chain:
            self._familiar |= set(filter(None, map(losses.native_part, sites)))
        sizes = [size for site in sites for _, size, _ in site.blocks]
        rounds = len(_EARLY_ROUNDS) + len(_LATE_ROUNDS)
        lost = (
            f"{_counted(sum(sizes) / rounds, 'byte')} in {_counted(len(sizes) / rounds, 'block')}"
        )
        stack = sites[0].stack
        own = next((i for i, frame in enumerate(stack) if authors.is_runners(frame)), 0)
        return {
            "rule": "heap-growth",
            "seen": f"each run loses {lost}{self._extent()}",
            "bytes": sum(sizes) / rounds,
            "stack": stack[:own] or stack,
            "held_by": holder.words,
        }
