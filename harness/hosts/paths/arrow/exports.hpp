#pragma once

#include "harness/hosts/host.hpp"
#include "harness/hosts/paths/arrow/structs.hpp"

// Takes a target's Arrow structs as a consumer does: each is moved, and its source marked released.

namespace lifetime {

Exported take_arrow_array(ArrowSchema& schema, ArrowArray& array, Manner manner);

/// The stream is read without the host's lock.
Exported take_arrow_stream(ArrowArrayStream& stream, Manner manner, Host& host);

}  // namespace lifetime
