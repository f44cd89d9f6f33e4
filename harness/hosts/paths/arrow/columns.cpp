#include "harness/hosts/paths/arrow/columns.hpp"

#include "harness/hosts/paths/arrow/structs.hpp"

namespace lifetime {
namespace {

using BufferKind = ColumnBuffer::Kind;

/// Too long to fit into a string view.
constexpr std::string_view column_word = "a string in a buffer";
constexpr auto word_size = static_cast<std::int32_t>(column_word.size());

template <class Number>
void append_number(std::string& bytes, Number number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

template <class Value>
ColumnBuffer int32_buffer(const char* name, std::int64_t count, const Value& value) {
  ColumnBuffer buffer{BufferKind::bytes, name};
  for (std::int64_t i = 0; i < count; ++i)
    append_number(buffer.bytes, static_cast<std::int32_t>(value(i)));
  return buffer;
}

ColumnBuffer words_buffer(std::int64_t count) {
  ColumnBuffer buffer{BufferKind::bytes, "data"};
  for (std::int64_t i = 0; i < count; ++i) buffer.bytes += column_word;
  return buffer;
}

/// Its first row becomes null.
Column with_a_null(Column column) {
  if (column.length == 0) return column;
  std::string bits((column.offset + column.length + 7) / 8, '\xff');
  bits[column.offset / 8] = static_cast<char>(~(1U << column.offset % 8));
  column.buffers.front() = {BufferKind::bytes, "validity", std::move(bits)};
  column.null_count = 1;
  return column;
}

Column tensor_column(const Tensor& tensor, std::size_t axis, std::int64_t length) {
  if (axis + 1 < tensor.shape.size()) {
    const std::int64_t extent = tensor.shape[axis + 1];
    return {
        text("+w:{}", extent), length, {{}}, {tensor_column(tensor, axis + 1, length * extent)}};
  }
  return {
      .format = {std::ranges::find(arrow_primitives, tensor.dtype, &ArrowPrimitive::dtype)->letter},
      .length = length,
      .buffers = {{}, {BufferKind::tensor, "data"}},
      .offset = tensor.byte_offset / item_size(tensor.dtype)};
}

Column string_column(std::int64_t rows) {
  return {"u",
          rows,
          {{},
           int32_buffer("offsets", rows + 1, [](auto i) { return i * word_size; }),
           words_buffer(rows)}};
}

Column view_column(std::int64_t rows) {
  ColumnBuffer views{BufferKind::bytes, "views"};
  for (std::int64_t i = 0; i < rows; ++i) {
    append_number(views.bytes, word_size);
    views.bytes += column_word.substr(0, 4);
    append_number(views.bytes, std::int32_t{0});
    append_number(views.bytes, static_cast<std::int32_t>(i * word_size));
  }
  ColumnBuffer sizes{BufferKind::bytes, "sizes"};
  append_number(sizes.bytes, rows * word_size);
  return {"vu", rows, {{}, views, words_buffer(rows), sizes}};
}

Column dictionary_column(std::int64_t rows) {
  return {.format = "i",
          .length = rows,
          .buffers = {{}, int32_buffer("data", rows, [](auto) { return 0; })},
          .children = {string_column(1)},
          .has_dictionary = true};
}

Column list_column(std::int64_t rows) {
  return {"+l",
          rows,
          {{}, int32_buffer("offsets", rows + 1, [](auto i) { return 2 * i; })},
          {with_a_null(string_column(2 * rows))}};
}

Column struct_column(std::vector<Column> fields) {
  for (std::size_t i = 0; i < fields.size(); ++i) fields[i].name = text("field{}", i);
  const std::int64_t rows = fields.front().length;
  return {"+s", rows, {{}}, std::move(fields)};
}

Column nested_column(Column values) {
  const std::int64_t rows = values.length;
  Column nested = struct_column(
      {std::move(values), with_a_null(list_column(rows)), with_a_null(string_column(rows)),
       with_a_null(dictionary_column(rows)), with_a_null(struct_column({list_column(rows)}))});
  append_number(nested.metadata, std::int32_t{1});
  for (const std::string_view words : {"key", "value"}) {
    append_number(nested.metadata, static_cast<std::int32_t>(words.size()));
    nested.metadata += words;
  }
  nested.children.front().metadata = nested.metadata;
  return nested;
}

}  // namespace

bool arrow_carries(const Tensor& tensor) {
  constexpr std::size_t highest_rank = 8;
  Tensor plain = tensor;
  plain.byte_offset = 0;
  plain.null_data = false;
  return is_makeable(plain) && legality(tensor) == Legality::legal && !tensor.shape.empty() &&
         tensor.shape.size() <= highest_rank && tensor.byte_offset % item_size(tensor.dtype) == 0 &&
         std::ranges::count(arrow_primitives, tensor.dtype, &ArrowPrimitive::dtype) > 0;
}

std::vector<Manner> column_manners() {
  using enum Manner;
  return {with_nulls, strings, string_views, dictionary, nested, sliced};
}

Column column_for(const Tensor& tensor, Manner manner) {
  // Offsets have 32 bits.
  const std::int64_t rows = std::min(tensor.shape.front(), large_blob);
  if (manner == Manner::strings) return with_a_null(string_column(rows));
  if (manner == Manner::string_views) return with_a_null(view_column(rows));
  if (manner == Manner::dictionary) return with_a_null(dictionary_column(rows));
  if (manner == Manner::nested || manner == Manner::sliced) {
    Column nested = nested_column(tensor_column(tensor, 0, rows));
    nested.offset = manner == Manner::sliced && rows > 0 ? 1 : 0;
    nested.length -= nested.offset;
    return nested;
  }
  Column values = tensor_column(tensor, 0, tensor.shape.front());
  return manner == Manner::with_nulls ? with_a_null(std::move(values)) : values;
}

Column batch_for(const Tensor& tensor, Manner manner) {
  Column column = column_for(tensor, manner);
  return manner == Manner::nested ? column : struct_column({std::move(column)});
}

}  // namespace lifetime
