#pragma once

namespace lifetime::python {

/// A free-threaded build keeps its memory in mimalloc, whatever PYTHONMALLOC says. This tells the
/// heap counter of those blocks. It needs Python's debug hooks, which know each one's size.
void count_private_heap();

/// For a snapshot's meters, which take the interpreter's own allocator over.
void stop_counting_private_heap();

}  // namespace lifetime::python
