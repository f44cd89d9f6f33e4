"""Caches, pools and leaks around the real NumPy. tests/unit has the method on generated ones."""

import growth_rows
import pytest

FEW = ("*/drop/vector", "*/drop/matrix", "*/view-outlives/vector", "*/many-alive/vector")
SOAK = ("*/soak/*",)


@pytest.mark.parametrize("row", growth_rows.ROWS)
def test_the_verdict(module, row):
    result = module(growth_rows.source_of(row), only=FEW + SOAK if row == "cycle" else FEW)
    assert result.keys == growth_rows.ROWS[row].findings
    assert result.report["summary"]["skipped"] == 0


@pytest.mark.parametrize(
    ("row", "rate"), [("random-loss", 5000 / 500), ("rare-loss", 2**20 / 2000)]
)
def test_a_rare_loss_has_its_rate_and_its_place(module, row, rate):
    (finding,) = module(growth_rows.source_of(row), only=FEW).findings
    assert finding["costs"][0]["bytes_per_exchange"] == pytest.approx(rate, rel=0.3)
    assert "by a block in about" in finding["detail"]
    assert finding["stacks"][0]["title"] == "allocation"


def test_a_larger_cache_is_told_apart_with_more_iterations(module):
    source = growth_rows.source_of("dict-cache").replace("50_000", "200_000")
    only = ["*object-legacy/drop/vector"]
    assert module(source, only=only).rules == {"heap-growth"}
    assert module(source, "--iterations", 20_000, only=only).findings == []
