#include "harness/hosts/paths/arrow/survey.hpp"

#include <cstring>

#include "harness/meters/recorder.hpp"
#include "harness/meters/safe_memory.hpp"

namespace lifetime {
namespace {

constexpr std::int64_t longest_sample = 256;

const ArrowPrimitive* primitive_of(const std::string& format) {
  const auto* found = std::ranges::find(arrow_primitives, format.size() == 1 ? format[0] : '\0',
                                        &ArrowPrimitive::letter);
  return found == arrow_primitives.end() ? nullptr : found;
}

/// A buffer's name, and the bytes that it is sure to have.
using BufferSize = std::pair<std::string, std::int64_t>;

BufferSize size_of_buffer(const std::string& format, const ArrowArray& array, std::int64_t index) {
  // No sample is longer, and larger numbers might overflow.
  const std::int64_t rows = array.length == 0 ? 0
                                              : std::min(array.offset, 8 * longest_sample) +
                                                    std::min(array.length, 8 * longest_sample);
  const auto is_any = [&](std::initializer_list<std::string_view> formats) {
    return contains(formats, format);
  };
  if (format.starts_with("+u")) return {index == 0 ? "types" : "offsets", rows};
  if (index == 0) return {"validity", (rows + 7) / 8};
  if (is_any({"+vl", "+vL"})) return {index == 1 ? "offsets" : "sizes", 4 * rows};
  if (is_any({"vu", "vz"})) {
    if (index == 1) return {"views", 16 * rows};
    if (index == array.n_buffers - 1) return {"sizes", 8 * (index - 2)};
    const auto* sizes = static_cast<const std::int64_t*>(
        peek(array.buffers + array.n_buffers - 1).value_or(nullptr));
    return {"data", sizes ? peek(sizes + index - 2).value_or(0) : 0};
  }
  if (is_any({"u", "z", "+l", "+m", "U", "Z", "+L"})) {
    const std::int64_t width = is_any({"U", "Z", "+L"}) ? 8 : 4;
    if (index == 1) return {"offsets", width * rows};
    const auto* offsets = static_cast<const std::byte*>(peek(array.buffers + 1).value_or(nullptr));
    std::int64_t end = 0;
    if (offsets && rows > 0) peek(offsets + width * rows, &end, width);
    return {"data", end};
  }
  if (const ArrowPrimitive* primitive = primitive_of(format))
    return {"data", rows * item_size(primitive->dtype)};
  return {"data", format == "w:0" ? 0 : (rows + 7) / 8};
}

class Walk {
 public:
  explicit Walk(ArrowSurvey& survey) : survey_(survey) {}

  void add(const std::string& name, const ArrowSchema& schema, int depth = 0) {
    if (!may_enter(depth)) return;
    if (!schema.format) return fail(Clause::part_missing, part_of(name, "format"));
    keep(schema.format, part_of(name, "format"), reader_.letters(schema.format, longest_sample));
    if (schema.name)
      keep(schema.name, part_of(name, "name"), reader_.letters(schema.name, longest_sample));
    if (schema.metadata)
      keep(schema.metadata, part_of(name, "metadata"), metadata_at(schema.metadata));
    for_children(name, schema, [&](const std::string& child_name, const ArrowSchema& child, auto) {
      add(child_name, child, depth + 1);
    });
  }

  void add(const std::string& name, const ArrowSchema& schema, const ArrowArray& array,
           bool for_values, int depth = 0) {
    if (!may_enter(depth)) return;
    for (const auto& [size, field] : {std::pair(array.length, "length"),
                                      {array.offset, "offset"},
                                      {array.n_buffers, "number of buffers"}}) {
      if (size < 0) return fail(Clause::size_negative, name, field);
    }
    if (array.n_children != schema.n_children)
      return fail(Clause::children_differ, name, array.n_children, schema.n_children);
    if (schema.dictionary && !array.dictionary)
      return fail(Clause::part_missing, part_of(name, "dictionary"));
    const std::string format = reader_.letters(schema.format, longest_sample).value_or("");
    add_buffers(name, format, array);
    has_columns_ = has_columns_ || (for_values && array.n_children > 1);
    if (for_values && array.n_children == 0 && !array.dictionary) take_values(name, format, array);
    for_children(
        name, array,
        [&](const std::string& child_name, const ArrowArray& child, std::int64_t index) {
          const auto type =
              peek(index < 0 ? schema.dictionary : peek(schema.children + index).value_or(nullptr));
          if (type) add(child_name, *type, child, for_values && index == 0, depth + 1);
        });
  }

 private:
  template <class... Fields>
  void fail(Clause clause, const Fields&... fields) {
    if (!survey_.defect) survey_.defect = state(clause, fields...);
  }

  bool may_enter(int depth) {
    constexpr int deepest = 300;
    if (depth > deepest) fail(Clause::nested_without_end);
    return !survey_.defect && --budget_ > 0;
  }

  void keep(const void* address, std::string name, std::optional<std::string> contents = "") {
    constexpr std::size_t most_parts = 200;
    if (survey_.layout.parts.size() < most_parts) {
      survey_.layout.parts.push_back({address, std::move(name), std::move(contents)});
    } else if (!std::exchange(is_full_, true)) {
      note_unchecked(Why::parts_too_many);
    }
  }

  /// The number of pairs, and the first key.
  std::optional<std::string> metadata_at(const char* metadata) {
    const auto* numbers = reinterpret_cast<const std::int32_t*>(metadata);
    if (peek(numbers).value_or(0) <= 0) return reader_.bytes(metadata, 4);
    return reader_.bytes(
        metadata, 8 + std::clamp<std::int64_t>(peek(numbers + 1).value_or(0), 0, longest_sample));
  }

  /// The dictionary has the index -1.
  template <class Struct, class Visit>
  void for_children(const std::string& name, const Struct& parent, const Visit& visit) {
    const auto enter = [&](const std::string& child_name, const Struct* address,
                           std::int64_t index) {
      const std::optional<Struct> child = peek(address);
      if (!child || !child->release) return fail(Clause::part_missing, child_name);
      keep(address, child_name);
      visit(child_name, *child, index);
    };
    if (parent.n_children < 0) return fail(Clause::size_negative, name, "number of children");
    if (parent.n_children > 0) keep(parent.children, part_of(name, "list of children"));
    for (std::int64_t i = 0; i < parent.n_children && !survey_.defect && budget_ > 0; ++i)
      enter(child_of(name, i),
            parent.children ? peek(parent.children + i).value_or(nullptr) : nullptr, i);
    if (parent.dictionary) enter(part_of(name, "dictionary"), parent.dictionary, -1);
  }

  void add_buffers(const std::string& name, const std::string& format, const ArrowArray& array) {
    if (array.n_buffers > 0) keep(array.buffers, part_of(name, "list of buffers"));
    for (std::int64_t i = 0; i < array.n_buffers && !survey_.defect && --budget_ > 0; ++i) {
      const auto address = array.buffers ? peek(array.buffers + i) : std::nullopt;
      if (!address) return fail(Clause::part_missing, part_of(name, "list of buffers"));
      const auto [part, size] = size_of_buffer(format, array, i);
      const bool may_be_null = part == "validity" && (array.null_count <= 0 || format == "n");
      if (size <= 0 || (may_be_null && !*address)) continue;
      if (!*address) return fail(Clause::part_missing, part_of(name, part));
      keep(*address, part_of(name, part), reader_.bytes(*address, std::min(size, longest_sample)));
    }
  }

  void take_values(const std::string& name, const std::string& format, const ArrowArray& array) {
    const ArrowPrimitive* primitive = primitive_of(format);
    if (!primitive || survey_.defect) return;
    if (array.n_buffers < 2) return fail(Clause::part_missing, part_of(name, "data"));
    Layout& layout = survey_.layout;
    const auto* data = static_cast<const std::byte*>(peek(array.buffers + 1).value_or(nullptr));
    layout.dtype = primitive->dtype;
    layout.shape = {array.length};
    layout.byte_strides = {item_size(layout.dtype)};
    layout.first_element =
        data ? const_cast<std::byte*>(data) + in_bytes({array.offset}, layout.dtype)[0] : nullptr;
    layout.data_name = part_of(name, "data");
    layout.shows_values = !has_columns_;
  }

  ArrowSurvey& survey_;
  PageReader reader_;
  /// Structs and buffers that may still be looked at.
  int budget_ = 10'000;
  bool is_full_ = false;
  /// The first primitive array is only one of several.
  bool has_columns_ = false;
};

}  // namespace

ArrowSurvey::ArrowSurvey() : layout{.shape = {0}, .byte_strides = {0}, .shows_values = false} {}

void ArrowSurvey::add(const std::string& name, const ArrowSchema& schema) {
  Walk(*this).add(name, schema);
}

void ArrowSurvey::add(const std::string& name, const ArrowSchema& schema, const ArrowArray& array,
                      bool for_values) {
  Walk(*this).add(name, schema, array, for_values);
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
