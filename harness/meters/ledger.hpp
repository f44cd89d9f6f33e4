#pragma once

#include <atomic>
#include <span>

#include "harness/model/tensor.hpp"
#include "harness/run/wire/journal.hpp"

namespace lifetime {

class Lender;

/// The memory lent for one tensor, and the ledger's entry for it.
struct Blob {
  static constexpr std::uint64_t live_mark = 0x626c6f62'6c656e74;

  static constexpr int disowned = -(1 << 30);

  std::uint64_t mark = live_mark;
  Lender* lender = nullptr;
  /// Its number within the case; no_blob in a loop.
  int number = no_blob;
  int traits = 0;
  /// From `disowned` on, once a failed call has left it without a clear owner.
  std::atomic<int> releases = 0;

  /// Room for the path's struct.
  void* descriptor = nullptr;
  std::int64_t* shape = nullptr;
  /// In elements.
  std::int64_t* strides = nullptr;
  /// The data pointer to hand over, before the byte offset.
  std::byte* data = nullptr;

  /// All pages of a guarded blob; empty in a loop.
  std::span<std::byte> pages;
  /// What holds the data.
  std::span<std::byte> storage;
  /// In a guarded blob: the check's parameter, or the name of an Arrow part.
  const char* parameter = "";
};

enum class Backing : std::uint8_t {
  /// On pages of its own, which the release protects; everything about it is recorded.
  guarded,
  /// From malloc, and freed by the release; only counted.
  heap,
};

struct Loan {
  std::size_t descriptor_size = 0;
  /// `loan` flags, beside those that follow from the tensor.
  int traits = 0;
  bool with_data = true;
  /// For an Arrow struct or one of its parts.
  std::string_view name;
};

/// Lends one case's blobs. It must outlive them, however late they come back.
class Lender {
 public:
  /// Its blobs are numbered from `first_number` on.
  Lender(int job, Tensor described, Backing backing, int first_number = 0);

  /// Throws std::bad_alloc when there is no room for more.
  Blob& lend(const Loan& loan);

  /// The same for a blob that holds a copy of these bytes, whatever the tensor says. A guarded one
  /// ends near a page that cannot be touched, so that a call that overruns it is never looped.
  Blob& lend_argument(const char* parameter, std::span<const std::byte> contents);

  /// The same for a buffer or a string of an Arrow struct, whose release must release it.
  Blob& lend_part(std::string_view name, std::string_view contents);

  const Tensor& tensor() const { return tensor_; }
  int job() const { return job_; }
  bool is_guarded() const { return backing_ == Backing::guarded; }

  /// Blobs that should come back and have not.
  std::int64_t outstanding() const { return outstanding_; }
  std::int64_t outstanding_bytes() const {
    return outstanding_ * static_cast<std::int64_t>(storage_size_);
  }

  /// Guarded blobs that a failed call did not release, and that may still come back.
  std::int64_t undecided() const { return undecided_; }
  /// Whether a blob was treated so that freeing it for real would corrupt the heap.
  bool misused() const { return misused_; }
  void mark_misused() { misused_ = true; }

 private:
  friend void release(Blob& blob, int how) noexcept;

  friend void disown_after_failure(Blob& blob);
  Blob& allocate_guarded(const Loan& loan);
  Blob& allocate_on_heap(std::size_t descriptor_size, std::size_t storage_size) const;
  void fill(std::byte* start) const;
  void announce(Blob& blob, std::string_view name) const;

  int job_;
  Tensor tensor_;
  Backing backing_;
  /// Distances from the aligned start of the storage.
  std::size_t data_offset_ = 0;
  std::size_t storage_size_ = 0;
  /// The filled storage, where it is small enough to copy at every turn of a loop.
  std::vector<std::byte> contents_;
  std::atomic<int> lent_ = 0;
  std::atomic<std::int64_t> outstanding_ = 0;
  std::atomic<std::int64_t> undecided_ = 0;
  /// In a loop: a disowned blob, which is lent for every later call since it cannot be freed.
  std::atomic<Blob*> spare_ = nullptr;
  std::atomic<bool> misused_ = false;
};

/// `how` holds `release_by` flags. Safe on any thread, and after the host has ended.
void release(Blob& blob, int how = release_by::target) noexcept;

/// For a deleter that is promised the blob's descriptor, which holds the blob at `context_offset`.
/// A transient blob's may be given a copy.
void release_by_descriptor(const void* argument, std::size_t context_offset) noexcept;

/// For a deleter that is promised the blob's data, and the blob as its context.
void release_by_data(void* data, void* context) noexcept;

/// The blob that a context pointer from a target stands for, or null.
Blob* blob_from_context(void* context) noexcept;

/// After a C call that was given `blob` has failed. No contract says who owns it then, and the
/// target may yet release it on another thread. So nothing is owed, and the harness leaves it be.
void disown_after_failure(Blob& blob);

/// Records an event about a guarded blob; does nothing in a loop.
void note(const Blob& blob, EventKind kind, std::int64_t value = 0) noexcept;

/// Frees the entries that are kept a little past their release, so that the heap can be read.
void flush_released_blobs() noexcept;

}  // namespace lifetime
