#include "harness/engine/arrow_structs.hpp"

#include <array>
#include <cstdio>

#include "harness/meters/guard_pages.hpp"
#include "harness/meters/recorder.hpp"
#include "harness/meters/safe_memory.hpp"

namespace lifetime {
namespace {

struct Primitive {
  char letter;
  DType dtype;
};

constexpr std::array<Primitive, 11> primitives{{
    {'c', {kDLInt, 8}},
    {'s', {kDLInt, 16}},
    {'i', {kDLInt, 32}},
    {'l', {kDLInt, 64}},
    {'C', {kDLUInt, 8}},
    {'S', {kDLUInt, 16}},
    {'I', {kDLUInt, 32}},
    {'L', {kDLUInt, 64}},
    {'e', {kDLFloat, 16}},
    {'f', {kDLFloat, 32}},
    {'g', {kDLFloat, 64}},
}};

/// All that one struct points to.
template <class Struct>
struct Node {
  std::array<const void*, 2> buffers;
  std::array<char, 24> format;
  Struct* child_pointer;
  Struct child;
};

/// The struct may have been moved, so only `private_data` says which blob it is.
template <class Struct>
void release_tree(Struct* self) noexcept {
  Blob* blob = blob_from_context(self->private_data);
  self->release = nullptr;
  if (!blob) return;
  auto& node = *static_cast<Node<Struct>*>(blob->descriptor);
  if (blob->releases == 0 && node.child.release) release_tree(&node.child);
  release(*blob);
}

template <class Struct>
void release_node(Struct* self) noexcept {
  if (!is_looping() && guarded_blob_at(self)) {
    note_broken(Clause::child_released_in_place);
  }
  release_tree(self);
}

template <class Struct>
Node<Struct>& lend_node(Lender& lender, Struct& self, bool with_data, bool has_child) {
  Blob& blob = lender.lend({sizeof(Node<Struct>), 0, with_data});
  auto& node = *new (blob.descriptor) Node<Struct>{{nullptr, blob.data}};
  node.child_pointer = &node.child;
  self.n_children = has_child ? 1 : 0;
  self.children = has_child ? &node.child_pointer : nullptr;
  self.release = release_node<Struct>;
  self.private_data = &blob;
  return node;
}

template <class Struct>
std::optional<Struct> first_child(const Struct& parent) {
  const auto pointer = peek(parent.children);
  return pointer ? peek(*pointer) : std::nullopt;
}

}  // namespace

bool arrow_carries(const Tensor& tensor) {
  constexpr std::size_t highest_rank = 8;
  Tensor plain = tensor;
  plain.byte_offset = 0;
  plain.null_data = false;
  return is_makeable(plain) && legality(tensor) == Legality::legal && !tensor.shape.empty() &&
         tensor.shape.size() <= highest_rank && tensor.byte_offset % item_size(tensor.dtype) == 0 &&
         std::ranges::count(primitives, tensor.dtype, &Primitive::dtype) > 0;
}

ArrowSchema lend_arrow_schema(Lender& lender) {
  const Tensor& tensor = lender.tensor();
  ArrowSchema root{};
  ArrowSchema* schema = &root;
  for (std::size_t axis = 1; axis <= tensor.shape.size(); ++axis) {
    const bool is_list = axis < tensor.shape.size();
    Node<ArrowSchema>& node = lend_node(lender, *schema, false, is_list);
    if (is_list) {
      std::snprintf(node.format.data(), node.format.size(), "+w:%ld", tensor.shape[axis]);
    } else {
      node.format = {std::ranges::find(primitives, tensor.dtype, &Primitive::dtype)->letter};
    }
    schema->format = node.format.data();
    schema->name = "item";
    schema = &node.child;
  }
  return root;
}

ArrowArray lend_arrow_array(Lender& lender) {
  const Tensor& tensor = lender.tensor();
  ArrowArray root{};
  ArrowArray* array = &root;
  std::int64_t length = 1;
  for (std::size_t axis = 1; axis <= tensor.shape.size(); ++axis) {
    const bool is_list = axis < tensor.shape.size();
    Node<ArrowArray>& node = lend_node(lender, *array, !is_list, is_list);
    array->length = length *= tensor.shape[axis - 1];
    array->offset = is_list ? 0 : tensor.byte_offset / item_size(tensor.dtype);
    array->n_buffers = is_list ? 1 : 2;
    array->buffers = node.buffers.data();
    array = &node.child;
  }
  return root;
}

std::optional<Layout> layout_of_arrow(const ArrowSchema& schema, const ArrowArray& array) {
  constexpr int deepest = 64;
  Layout layout;
  std::optional level_schema(schema);
  std::optional level(array);
  for (int depth = 0; level_schema->n_children > 0 && depth < deepest; ++depth) {
    layout.parts.emplace_back(level->children, "list of children");
    level_schema = first_child(*level_schema);
    level = first_child(*level);
    if (!level_schema || !level) return std::nullopt;
  }
  const auto* primitive =
      std::ranges::find(primitives, peek(level_schema->format).value_or('\0'), &Primitive::letter);
  if (primitive == primitives.end() || level->n_buffers != 2) return std::nullopt;
  const auto data = peek(level->buffers + 1);
  if (!data) return std::nullopt;
  layout.dtype = primitive->dtype;
  layout.shape = {level->length};
  layout.byte_strides = {item_size(layout.dtype)};
  if (*data) {
    layout.first_element =
        static_cast<std::byte*>(const_cast<void*>(*data)) + level->offset * item_size(layout.dtype);
  }
  layout.parts.emplace_back(level->buffers, "list of buffers");
  layout.parts.emplace_back(level_schema->format, "format");
  return layout;
}

std::vector<const void*> buffers_of_arrow(const ArrowArray* root) {
  constexpr std::int64_t most = 64;
  std::vector<const void*> buffers;
  std::vector tree{root};
  for (std::size_t next = 0; next < tree.size(); ++next) {
    const std::optional array = peek(tree[next]);
    if (!array || !array->release || array->length == 0) continue;
    for (std::int64_t i = 0; i < array->n_buffers && std::ssize(buffers) < most; ++i)
      buffers.push_back(peek(array->buffers + i).value_or(nullptr));
    for (std::int64_t i = 0; i < array->n_children && std::ssize(tree) < most; ++i)
      tree.push_back(peek(array->children + i).value_or(nullptr));
    if (array->dictionary && std::ssize(tree) < most) tree.push_back(array->dictionary);
    std::erase(buffers, nullptr);
  }
  return buffers;
}

}  // namespace lifetime
