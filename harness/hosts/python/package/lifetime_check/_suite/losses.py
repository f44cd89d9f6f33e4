"""Tells which tracked blocks a test has lost, and who holds them."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import NamedTuple

from lifetime_check import _holders
from lifetime_check._blocks import Block, BlockReader
from lifetime_check._suite.authors import RUNNER, is_runners, is_users
from lifetime_check._suite.meters import Site
from lifetime_check._suite.subject import NotRepeatable, Subject


class Holder(NamedTuple):
    words: str
    is_chain: bool = False


def native_part(site: Site) -> tuple[str, ...]:
    """The frames below the innermost one in Python, less the heap counter's."""
    native = itertools.takewhile(lambda frame: not frame.startswith("="), site.stack)
    return tuple(frame for frame in native if "/liblifetime_check_heap" not in frame)


def _is_kept_by_libc(site: Site) -> bool:
    """The interpreter itself has called it. It keeps each value of a variable, for one."""
    native = native_part(site)
    return bool(native) and all("/libc.so" in frame for frame in native)


def _is_made_by_a_hook(in_python: list[str], subject: Subject) -> bool:
    """A plugin may keep a record of each run. It may also call the test or a fixture itself."""
    from_the_users = list(itertools.dropwhile(lambda frame: not is_users(frame), in_python))
    called = list(itertools.takewhile(lambda frame: not is_runners(frame), from_the_users))
    callers = from_the_users[len(called) :]
    names = {frame[1:].partition(" ")[0] for frame in called}
    calls_the_test = names & {"pytest_pyfunc_call", *subject.function_names()}
    return bool(callers) and "/pluggy/" in callers[0] and not calls_the_test


def is_on_behalf_of_the_test(site: Site, subject: Subject) -> bool:
    """What pytest does by itself has frames of its own, and none of the user's."""
    in_python = [frame for frame in site.stack if frame.startswith("=")]
    if in_python and (_is_kept_by_libc(site) or _is_made_by_a_hook(in_python, subject)):
        return False
    return any(map(is_users, in_python)) or not any(map(is_runners, in_python))


def loses_in(site: Site, rounds: range) -> bool:
    """The last round's blocks may only be waiting for the next to replace them."""
    return len({number for _, _, number in site.blocks if number in rounds}) > 1


def without_immortals(sites: Iterable[Site]) -> list[Site]:
    reader = BlockReader()
    return [
        site
        for site in sites
        if not any(found.is_immortal for found in reader.objects_in(site.blocks))
    ]


def _belongs_to_the_runner(value: object) -> bool:
    return str(getattr(type(value), "__module__", "")).partition(".")[0] in RUNNER


def _refuse_a_cache(chain: _holders.Chain) -> None:
    if size := chain.cache_size():
        raise NotRepeatable(f"a cache of {size:,} is still filling: {chain.root}")


def _blocks_of(sites: list[Site]) -> list[Block]:
    return [block for site in sites for block in site.blocks]


def _kept_by_pytest(blocks: list[Block], reader: BlockReader, subject: Subject) -> set[Block]:
    """Each object that only pytest refers to, with the blocks that it points to."""
    objects, roots = list(reader.objects_in(blocks)), subject.lasting_objects()
    kept = _holders.reachable(objects, first_roots=[*roots, ("the test", subject)])
    kept -= _holders.reachable(objects, first_roots=roots, is_avoided=_belongs_to_the_runner)
    return reader.pointed_to((found.block for found in kept), blocks)


def lost_among(
    sites: list[Site], tracked: list[Site], subject: Subject
) -> tuple[list[Site], Holder]:
    """Those of the sites whose blocks are lost. The holder is empty if none is an object."""
    reader = BlockReader()
    lost = list(reader.objects_in(_blocks_of(sites)))
    if not lost:
        return sites, Holder("")
    roots = subject.lasting_objects()
    if chain := _holders.chain_to_any(lost, first_roots=roots, is_avoided=_belongs_to_the_runner):
        _refuse_a_cache(chain)
        return sites, Holder(str(chain), is_chain=True)
    kept = _kept_by_pytest(_blocks_of(tracked), reader, subject)
    sites = [site for site in sites if 2 * len(kept.intersection(site.blocks)) < len(site.blocks)]
    lost = list(reader.objects_in(_blocks_of(sites)))
    return sites, Holder(_holders.describe_lost(lost) if lost else "")


def holder_of_references(shared: object, gained: int, subject: Subject) -> Holder | None:
    """None if it is only pytest that keeps them."""
    roots, least = subject.lasting_objects(), max(gained // 2, 2)
    avoiding = {"first_roots": roots, "is_avoided": _belongs_to_the_runner}
    if chain := _holders.chain_to_hoarder(shared, least, **avoiding):
        _refuse_a_cache(chain)
        return Holder(str(chain), is_chain=True)
    if _holders.chain_to_hoarder(shared, least, first_roots=[("the test", subject)]):
        return None
    return Holder(_holders.nothing_holds("it that often"))
