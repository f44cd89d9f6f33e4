#include "harness/meters/ledger.hpp"

#include <array>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>
#include <set>

#include "harness/meters/guard_pages.hpp"
#include "harness/meters/pattern.hpp"
#include "harness/meters/recorder.hpp"
#include "harness/meters/safe_memory.hpp"
#include "harness/meters/tool_link.hpp"

namespace lifetime {
namespace {

/// Enough for the libraries that copy what is not aligned to their liking.
constexpr std::size_t data_alignment = 64;

/// A loop's entries outlive their release by this many more, so that a second one is still seen.
std::array<std::atomic<Blob*>, 64> recently_released;
std::atomic<std::size_t> next_recent;

std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

/// A deleter was called and no blob is out: in a loop, for one whose entry has been freed since.
void record_stray_release() noexcept {
  const int job = journal().progress().job;
  if (is_looping()) return record_with_stack(job, {EventKind::released_again_in_loop});
  note_broken(Clause::wrong_argument);
}

std::byte* aligned_start(const Blob& blob) {
  const auto address = reinterpret_cast<std::uintptr_t>(blob.storage.data());
  return blob.storage.data() + (round_up(address, data_alignment) - address);
}

/// A blob's name is needed for as long as the process lives.
const char* kept_for_good(std::string_view name) {
  static std::mutex lock;
  static auto* const names = new std::set<std::string>;
  const std::scoped_lock guard(lock);
  return names->emplace(name).first->c_str();
}

void retire(Blob& blob) {
  std::free(blob.storage.data());
  // Threads may pick the same place, which only shortens an entry's stay.
  const std::size_t place = next_recent.load(std::memory_order_relaxed);
  next_recent.store((place + 1) % recently_released.size(), std::memory_order_relaxed);
  std::free(recently_released[place].exchange(&blob));
}

}  // namespace

Lender::Lender(int job, Tensor described, Backing backing, int first_number)
    : job_(job), tensor_(std::move(described)), backing_(backing), lent_(first_number) {
  // Sizes that no blob can back still get a valid pointer.
  const ByteRange range = byte_range(tensor_).value_or(ByteRange{0, data_alignment});
  data_offset_ = round_up(-range.begin, data_alignment) + tensor_.misalignment;
  storage_size_ = std::max<std::size_t>(data_offset_ + tensor_.byte_offset + range.end, 1);
  if (storage_size_ > static_cast<std::size_t>(large_blob)) return;
  std::vector<std::byte> filled(storage_size_);
  fill(filled.data());
  contents_ = std::move(filled);
}

void Lender::fill(std::byte* start) const {
  const auto first = static_cast<std::int64_t>(data_offset_) + tensor_.byte_offset;
  const auto size = static_cast<std::int64_t>(storage_size_);
  if (!contents_.empty()) {
    std::ranges::copy(contents_, start);
    return;
  }
  // A loop writes just the ends of a large blob, as filling it would be all that it measures.
  if (!is_guarded() && size > large_blob) {
    for (const std::int64_t end : {std::int64_t{0}, size - 1})
      start[end] = pattern_byte(tensor_, end - first);
    return;
  }
  for (std::int64_t i = 0; i < std::min(size, pattern_period); ++i)
    start[i] = pattern_byte(tensor_, i - first);
  for (std::int64_t done = pattern_period; done < size; done += pattern_period)
    std::memcpy(start + done, start, std::min(pattern_period, size - done));
}

Blob& Lender::allocate_guarded(const Loan& loan) {
  const std::size_t size = loan.with_data ? storage_size_ : 0;
  const bool has_red_zone = loan.with_data && current_tool() != Tool::none;
  Blob& blob = new_guarded_blob(loan.descriptor_size, tensor_.shape.size(),
                                size + (has_red_zone ? data_alignment : 0));
  if (has_red_zone) forbid_access(blob.storage.subspan(size));
  blob.number = lent_++;
  return blob;
}

Blob& Lender::allocate_on_heap(std::size_t descriptor_size, std::size_t storage_size) const {
  const std::size_t rank = tensor_.shape.size();
  const std::size_t shape_offset = sizeof(Blob) + round_up(descriptor_size, 8);
  auto* block = static_cast<std::byte*>(std::malloc(shape_offset + rank * 16));
  if (!block) throw std::bad_alloc();
  Blob& blob = *new (block) Blob;
  blob.descriptor = block + sizeof(Blob);
  blob.shape = reinterpret_cast<std::int64_t*>(block + shape_offset);
  blob.strides = blob.shape + rank;
  if (storage_size > 0) {
    const std::size_t size = storage_size + data_alignment;
    auto* storage = static_cast<std::byte*>(std::malloc(size));
    if (!storage) {
      std::free(block);
      throw std::bad_alloc();
    }
    blob.storage = {storage, size};
  }
  return blob;
}

Blob& Lender::lend(const Loan& loan) {
  if (Blob* spare = spare_.load(std::memory_order_relaxed)) return *spare;
  const bool has_data = loan.with_data && !tensor_.null_data;
  Blob& blob = is_guarded() ? allocate_guarded(loan)
                            : allocate_on_heap(loan.descriptor_size, has_data ? storage_size_ : 0);
  blob.lender = this;
  blob.traits = loan.traits;
  std::ranges::copy(tensor_.shape, blob.shape);
  std::ranges::copy(tensor_.strides, blob.strides);
  if (loan.with_data && tensor_.null_deleter) blob.traits |= loan::needs_no_release;
  if (loan.with_data && tensor_.read_only) blob.traits |= loan::read_only;
  if (has_data) {
    std::byte* start = aligned_start(blob);
    fill(start);
    blob.data = start + data_offset_;
  }
  if ((blob.traits & loan::needs_no_release) == 0) ++outstanding_;
  announce(blob, loan.name);
  return blob;
}

void Lender::announce(Blob& blob, std::string_view name) const {
  if (!is_guarded()) return;
  if (!name.empty()) {
    blob.traits |= loan::named;
    blob.parameter = kept_for_good(name);
  }
  record(job_, {.kind = EventKind::lent, .blob = blob.number, .value = blob.traits, .text = name});
}

Blob& Lender::lend_part(std::string_view name, std::string_view contents) {
  const std::size_t size = round_up(contents.size() + 1, data_alignment);
  Blob& blob = is_guarded() ? new_guarded_blob(0, 0, size) : allocate_on_heap(0, size);
  blob.lender = this;
  blob.traits = loan::part | loan::needs_no_release;
  blob.data = aligned_start(blob);
  std::memset(blob.data, 0, size);
  std::ranges::copy(std::as_bytes(std::span(contents)), blob.data);
  if (is_guarded()) blob.number = lent_++;
  announce(blob, name);
  return blob;
}

Blob& Lender::lend_argument(const char* parameter, std::span<const std::byte> contents) {
  // Vector code may read a little past the end.
  const std::size_t size = round_up(contents.size(), data_alignment) + data_alignment;
  Blob& blob = is_guarded() ? new_fenced_blob(size) : allocate_on_heap(0, size);
  blob.lender = this;
  blob.data = is_guarded() ? blob.storage.last(size).data() : aligned_start(blob);
  std::memcpy(blob.data, contents.data(), contents.size());
  ++outstanding_;
  if (!is_guarded()) return blob;
  forbid_access(blob.storage.last(size - contents.size()));
  blob.number = lent_++;
  blob.parameter = parameter;
  record(job_, {.kind = EventKind::lent, .blob = blob.number, .text = parameter});
  return blob;
}

// Kept out of line: `replay --gdb` stops here.
[[gnu::noinline]] void release(Blob& blob, int how) noexcept {
  Lender& lender = *blob.lender;
  const int before = blob.releases++;
  const bool first = before == 0 || before == Blob::disowned;
  const bool awaited = before == 0 && (blob.traits & loan::needs_no_release) == 0;
  if (lender.is_guarded()) {
    record_with_stack(lender.job(), {EventKind::released, blob.number, how});
    if (first) guard(blob);
    if (before == Blob::disowned) --lender.undecided_;
    if (!first || (how & release_by::wrong_argument) != 0) lender.mark_misused();
  } else if (before < 0) {
    // It is lent again and again, so its count says nothing.
    blob.releases = Blob::disowned;
  } else if (first) {
    retire(blob);
  } else if (!lender.misused_.exchange(true)) {
    record_with_stack(lender.job(), {EventKind::released_again_in_loop});
  }
  if (awaited) --lender.outstanding_;
}

Blob* blob_from_context(void* context) noexcept {
  auto* blob = static_cast<Blob*>(context);
  if (is_looping()) return blob && blob->mark == Blob::live_mark ? blob : nullptr;
  return peek(static_cast<const std::uint64_t*>(context)) == Blob::live_mark ? blob : nullptr;
}

void release_by_descriptor(const void* argument, std::size_t context_offset) noexcept {
  const auto* context =
      reinterpret_cast<void* const*>(static_cast<const std::byte*>(argument) + context_offset);
  Blob* blob = nullptr;
  // A case is looped only after its guarded run passed the right pointer.
  if (is_looping()) blob = blob_from_context(*context);
  if (!blob) blob = guarded_blob_at(argument);
  // A copy of the struct still names its blob.
  if (!blob) blob = blob_from_context(peek(context).value_or(nullptr));
  if (!blob) blob = newest_unreleased_blob();
  if (!blob) return record_stray_release();
  const bool is_right = argument == blob->descriptor || (blob->traits & loan::transient) != 0;
  release(*blob, is_right ? release_by::target : release_by::wrong_argument);
}

void release_by_data(void* data, void* context) noexcept {
  Blob* blob = blob_from_context(context);
  const bool is_right = blob && data == blob->data;
  if (!blob) blob = guarded_blob_at(data);
  if (!blob) blob = newest_unreleased_blob();
  if (!blob) return record_stray_release();
  release(*blob, is_right ? release_by::target : release_by::wrong_argument);
}

void disown_after_failure(Blob& blob) {
  if ((blob.traits & loan::needs_no_release) != 0 || blob.releases < 0) return;
  Lender& lender = *blob.lender;
  int unreleased = 0;
  const bool is_left = blob.releases.compare_exchange_strong(unreleased, Blob::disowned);
  note(blob, EventKind::returned_to_caller, is_left ? 0 : 1);
  if (!is_left) return;

  --lender.outstanding_;
  if (lender.is_guarded()) {
    ++lender.undecided_;
  } else {
    lender.spare_ = &blob;
  }
}

void note(const Blob& blob, EventKind kind, std::int64_t value) noexcept {
  if (blob.lender->is_guarded()) record(blob.lender->job(), {kind, blob.number, value});
}

void flush_released_blobs() noexcept {
  for (auto& entry : recently_released) std::free(entry.exchange(nullptr));
}

}  // namespace lifetime
