#pragma once

#include "harness/meters/ledger.hpp"

namespace lifetime {

/// Maps a blob with its struct, its shape and strides, and its data on separate pages. They are
/// never reused, so an address names its blob for the life of the process.
Blob& new_guarded_blob(std::size_t descriptor_size, std::size_t rank, std::size_t storage_size);

/// The same for data alone, with a page behind its storage that faults from the start.
Blob& new_fenced_blob(std::size_t storage_size);

/// Makes every later touch of the blob fault.
void guard(Blob& blob) noexcept;
/// The same for its struct alone.
void guard_descriptor(Blob& blob) noexcept;

Blob* guarded_blob_at(const void* address) noexcept;
Blob* newest_unreleased_blob() noexcept;

/// If `address` is in a guarded page, records the touch, opens the blob and returns true.
bool absorb_touch(const void* address) noexcept;

/// Whether it is time to go on in a fresh process.
bool guarded_blobs_run_short();

}  // namespace lifetime
