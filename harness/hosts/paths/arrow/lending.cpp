#include "harness/hosts/paths/arrow/lending.hpp"

#include <cerrno>

#include "harness/meters/failing_allocation.hpp"
#include "harness/meters/guard_pages.hpp"
#include "harness/meters/recorder.hpp"

namespace lifetime {
namespace {

/// All that one struct points to.
template <class Struct>
struct Node {
  std::array<Blob*, Column::most_buffers> parts;
  std::array<const void*, Column::most_buffers> buffers;
  std::array<Struct*, Column::most_children> child_pointers;
  std::array<Struct, Column::most_children> children;
};

/// The struct may have been moved, so only `private_data` says which blob it is.
template <class Struct>
void release_tree(Struct& self, int how) noexcept {
  Blob* blob = blob_from_context(self.private_data);
  self.release = nullptr;
  if (!blob) return;
  if constexpr (!std::is_same_v<Struct, ArrowArrayStream>) {
    if (blob->releases == 0) {
      auto& node = *static_cast<Node<Struct>*>(blob->descriptor);
      for (Struct& child : node.children) {
        if (child.release) release_tree(child, release_by::target);
      }
      for (Blob* part : node.parts) {
        if (part) release(*part);
      }
    }
  }
  release(*blob, how);
}

template <class Struct>
void release_node(Struct* self) noexcept {
  const Blob* home = is_looping() ? nullptr : guarded_blob_at(self);
  if (home && (home->traits & loan::part) == 0) note_broken(Clause::child_released_in_place);
  release_tree(*self, release_by::target);
}

void fill_node(Lender& lender, const Column& column, const std::string& name,
               Node<ArrowSchema>& node, ArrowSchema& schema) {
  constexpr std::int64_t nullable = 2;
  const auto lend_string = [&](std::size_t place, const char* part, const std::string& letters) {
    node.parts[place] = &lender.lend_part(part_of(name, part), letters);
    return reinterpret_cast<const char*>(node.parts[place]->data);
  };
  schema.format = lend_string(0, "format", column.format);
  schema.name = lend_string(1, "name", column.name);
  if (!column.metadata.empty()) schema.metadata = lend_string(2, "metadata", column.metadata);
  schema.flags = nullable;
}

void fill_node(Lender& lender, const Column& column, const std::string& name,
               Node<ArrowArray>& node, ArrowArray& array) {
  for (std::size_t place = 0; place < column.buffers.size(); ++place) {
    const ColumnBuffer& buffer = column.buffers[place];
    if (buffer.kind == ColumnBuffer::Kind::absent) continue;
    const std::string part = part_of(name, buffer.name);
    node.parts[place] = buffer.kind == ColumnBuffer::Kind::tensor
                            ? &lender.lend({0, loan::part | loan::needs_no_release, true, part})
                            : &lender.lend_part(part, buffer.bytes);
    node.buffers[place] = node.parts[place]->data;
  }
  array.length = column.length;
  array.null_count = column.null_count;
  array.offset = column.offset;
  array.n_buffers = std::ssize(column.buffers);
  array.buffers = node.buffers.data();
}

template <class Struct>
Struct lend_tree(Lender& lender, const Column& column, const std::string& name) {
  Blob& blob = lender.lend({sizeof(Node<Struct>), 0, false, name});
  auto& node = *new (blob.descriptor) Node<Struct>{};
  Struct self{.release = release_node<Struct>, .private_data = &blob};
  fill_node(lender, column, name, node, self);
  for (std::int64_t i = 0; i < std::ssize(column.children); ++i) {
    node.children[i] =
        lend_tree<Struct>(lender, column.children[i],
                          column.has_dictionary ? part_of(name, "dictionary") : child_of(name, i));
    node.child_pointers[i] = &node.children[i];
  }
  if (column.has_dictionary) {
    self.dictionary = node.children.data();
  } else if (!column.children.empty()) {
    self.n_children = std::ssize(column.children);
    self.children = node.child_pointers.data();
  }
  return self;
}

struct StreamState {
  Manner manner;
  std::atomic<int> batches_given = 0;
  std::array<char, 32> error{"the stream was made to fail"};
};

int batches_in(Manner manner) {
  if (manner == Manner::no_batches || manner == Manner::schema_fails ||
      manner == Manner::first_fails)
    return 0;
  return manner == Manner::many_batches ? 4 : manner == Manner::later_fails ? 2 : 1;
}

/// After the release this touches the stream's guarded pages, which records the call.
template <class Call>
int answer_for_stream(const ArrowArrayStream* stream, const Call& call) noexcept {
  const AllocationScope ours(false);
  Blob* blob = blob_from_context(stream->private_data);
  if (!blob) return EINVAL;
  try {
    return call(*blob->lender, *static_cast<StreamState*>(blob->descriptor));
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
}

int lend_stream_schema(ArrowArrayStream* stream, ArrowSchema* out) noexcept {
  return answer_for_stream(stream, [&](Lender& lender, const StreamState& state) {
    if (state.manner == Manner::schema_fails) return EIO;
    *out = lend_arrow_schema(lender, batch_for(lender.tensor(), state.manner));
    return 0;
  });
}

int lend_next_batch(ArrowArrayStream* stream, ArrowArray* out) noexcept {
  return answer_for_stream(stream, [&](Lender& lender, StreamState& state) {
    const Manner manner = state.manner;
    const int number = state.batches_given++;
    if (number >= batches_in(manner)) {
      if (manner == Manner::schema_fails || manner == Manner::first_fails ||
          manner == Manner::later_fails)
        return EIO;
      *out = {};
      return 0;
    }
    Tensor rows = lender.tensor();
    if (manner == Manner::many_batches && number == 1) rows.shape.front() = 0;
    *out = lend_tree<ArrowArray>(lender, batch_for(rows, manner), text("batch {}", number));
    return 0;
  });
}

const char* last_stream_error(ArrowArrayStream* stream) noexcept {
  const Blob* blob = blob_from_context(stream->private_data);
  return blob ? static_cast<StreamState*>(blob->descriptor)->error.data() : nullptr;
}

}  // namespace

ArrowSchema lend_arrow_schema(Lender& lender, const Column& column) {
  return lend_tree<ArrowSchema>(lender, column, "schema");
}

ArrowArray lend_arrow_array(Lender& lender, const Column& column) {
  return lend_tree<ArrowArray>(lender, column, arrow_root);
}

std::vector<Manner> stream_manners() {
  using enum Manner;
  return {no_batches, many_batches, schema_fails, first_fails, later_fails};
}

ArrowArrayStream lend_arrow_stream(Lender& lender, Manner manner) {
  Blob& blob = lender.lend({sizeof(StreamState), 0, false, "stream"});
  new (blob.descriptor) StreamState{manner};
  return {lend_stream_schema, lend_next_batch, last_stream_error, release_node<ArrowArrayStream>,
          &blob};
}

void release_if_left(ArrowSchema& lent) noexcept {
  if (lent.release) release_tree(lent, release_by::capsule);
}

void release_if_left(ArrowArray& lent) noexcept {
  if (lent.release) release_tree(lent, release_by::capsule);
}

void release_if_left(ArrowArrayStream& lent) noexcept {
  if (lent.release) release_tree(lent, release_by::capsule);
}

}  // namespace lifetime
