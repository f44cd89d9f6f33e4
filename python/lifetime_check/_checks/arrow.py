"""pyarrow's arrays, batches, tables and buffers as examples.

Arrow's stream format puts data of any type in one block, and is read without a copy.
"""

from __future__ import annotations

import sys
from typing import Any

from lifetime_check._checks.example import Variant, check_size, other_shapes


class ArrowExample:
    def __init__(self, example: Any) -> None:
        arrow = self._arrow = sys.modules["pyarrow"]
        self._example = example
        check_size(example.nbytes)
        if isinstance(example, arrow.RecordBatch):
            self._table = arrow.Table.from_batches([example])
        else:
            is_table = isinstance(example, arrow.Table)
            self._table = example if is_table else arrow.table({"values": example})
        shapes = other_shapes((len(example),), example.nbytes // max(len(example), 1))
        self._lengths = {change: shape[0] for change, shape in shapes.items() if len(shape) == 1}

    def _other_type(self) -> Any:
        arrow, kind = self._arrow, getattr(self._example, "type", None)
        if kind is None or not (arrow.types.is_integer(kind) or arrow.types.is_floating(kind)):
            return None
        return arrow.float32() if kind == arrow.float64() else arrow.float64()

    def changes(self) -> list[str]:
        if not len(self._example):
            return []
        return [*self._lengths] + ["other-dtype"] * (self._other_type() is not None)

    def _unpack(self, memory: Any) -> Any:
        arrow = self._arrow
        reader = arrow.ipc.open_stream(arrow.py_buffer(memory))
        if isinstance(self._example, (arrow.Array, arrow.RecordBatch)):
            batch = reader.read_next_batch()
            return batch.column(0) if isinstance(self._example, arrow.Array) else batch
        table = reader.read_all()
        return table if isinstance(self._example, arrow.Table) else table.column(0)

    def variant(self, change: str) -> Variant:
        arrow, table = self._arrow, self._table
        if change in self._lengths:
            length = self._lengths[change]
            table = arrow.concat_tables([table] * (length // len(table) + 1))
            table = table.slice(0, length).combine_chunks()
        elif change:
            table = arrow.table({"values": table.column(0).cast(self._other_type(), safe=False)})
        empty = arrow.RecordBatch.from_pylist([], table.schema)
        sink = arrow.BufferOutputStream()
        with arrow.ipc.new_stream(sink, table.schema) as writer:
            for batch in table.to_batches() or [empty]:
                writer.write_batch(batch)
        return Variant(sink.getvalue().to_pybytes(), self._unpack)


class ArrowBufferExample:
    def __init__(self, buffer: Any) -> None:
        check_size(buffer.size)
        self._variant = Variant(buffer.to_pybytes(), sys.modules["pyarrow"].py_buffer)

    def changes(self) -> list[str]:
        return []

    def variant(self, change: str) -> Variant:
        return self._variant
