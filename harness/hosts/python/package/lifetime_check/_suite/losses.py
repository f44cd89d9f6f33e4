"""Tells which tracked blocks a test has lost, and who holds them."""

from __future__ import annotations

import itertools
import sysconfig
from collections.abc import Iterable
from typing import NamedTuple

from lifetime_check import _holders
from lifetime_check._blocks import BlockReader
from lifetime_check._suite.meters import Site
from lifetime_check._suite.subject import NotRepeatable, Subject

_RUNNER = ("_pytest", "pluggy", "lifetime_check", "pytest_lifetime_check")
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


class Holder(NamedTuple):
    words: str
    is_chain: bool = False


def is_runners(frame: str) -> bool:
    return any(f"/{package}/" in frame for package in _RUNNER)


def _is_users(frame: str) -> bool:
    is_standard = "(frozen " in frame or (_STANDARD_LIBRARY in frame and "-packages/" not in frame)
    return not is_standard and not is_runners(frame)


def native_part(site: Site) -> tuple[str, ...]:
    """The frames below the innermost one in Python, less the heap counter's."""
    native = itertools.takewhile(lambda frame: not frame.startswith("="), site.stack)
    return tuple(frame for frame in native if "/liblifetime_check_heap" not in frame)


def _is_kept_by_libc(site: Site) -> bool:
    """The interpreter itself has called it. It keeps each value of a variable, for one."""
    native = native_part(site)
    return bool(native) and all("/libc.so" in frame for frame in native)


def is_on_behalf_of_the_test(site: Site) -> bool:
    """What pytest does by itself has frames of its own, and none of the user's."""
    in_python = [frame for frame in site.stack if frame.startswith("=")]
    if in_python and _is_kept_by_libc(site):
        return False
    return any(map(_is_users, in_python)) or not any(map(is_runners, in_python))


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
    return str(getattr(type(value), "__module__", "")).partition(".")[0] in _RUNNER


def _refuse_a_cache(chain: _holders.Chain) -> None:
    if size := chain.cache_size():
        raise NotRepeatable(f"a cache of {size:,} is still filling: {chain.root}")


def holder_of_sites(sites: list[Site], subject: Subject) -> Holder | None:
    """Empty if the blocks are no objects, and None if it is only pytest that keeps them."""
    lost = list(BlockReader().objects_in(block for site in sites for block in site.blocks))
    if not lost:
        return Holder("")
    roots = subject.lasting_objects()
    if chain := _holders.chain_to_any(lost, first_roots=roots, is_avoided=_belongs_to_the_runner):
        _refuse_a_cache(chain)
        return Holder(str(chain), is_chain=True)
    is_kept = _holders.chain_to_any(lost, first_roots=[*roots, ("the test", subject)])
    return None if is_kept else Holder(_holders.describe_lost(lost))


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
