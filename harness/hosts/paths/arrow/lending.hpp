#pragma once

#include "harness/hosts/paths/arrow/columns.hpp"
#include "harness/hosts/paths/arrow/structs.hpp"
#include "harness/meters/ledger.hpp"

// Every struct that is lent is a blob, since children may be moved out. So is every buffer and
// string, so that a finding can name it.

namespace lifetime {

ArrowSchema lend_arrow_schema(Lender& lender, const Column& column);
ArrowArray lend_arrow_array(Lender& lender, const Column& column);

/// The manners that choose a stream's batches and failures, beside `column_manners`.
std::vector<Manner> stream_manners();
ArrowArrayStream lend_arrow_stream(Lender& lender, Manner manner);

/// For the destructor of the capsule that holds a lent struct. It may have been moved out.
void release_if_left(ArrowSchema& lent) noexcept;
void release_if_left(ArrowArray& lent) noexcept;
void release_if_left(ArrowArrayStream& lent) noexcept;

}  // namespace lifetime
