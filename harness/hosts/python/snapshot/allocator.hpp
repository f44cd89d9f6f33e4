#pragma once

namespace lifetime::snapshot {

/// Has the interpreter take its objects and its other blocks from the tracked heap. False if it
/// has an allocator whose blocks are of unknown size: those could not be wiped.
bool take_over_python_allocator(bool has_malloc);

/// An object from a free list would bear the origin of its block's first use. Most such lists are
/// kept empty, and this empties those that the evaluator fills directly.
void drain_free_lists();

}  // namespace lifetime::snapshot
