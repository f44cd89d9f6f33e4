#pragma once

#include "harness/model/tensor.hpp"
#include "harness/model/verb.hpp"

// What is lent on the Arrow paths. A tensor is a primitive array inside one fixed-size list per
// further axis; the other columns have as many rows as it has.

namespace lifetime {

struct ColumnBuffer {
  enum class Kind : std::uint8_t { absent, bytes, tensor };

  Kind kind = Kind::absent;
  const char* name = "";
  std::string bytes;
};

struct Column {
  static constexpr std::size_t most_buffers = 4;
  static constexpr std::size_t most_children = 6;

  std::string format;
  std::int64_t length = 0;
  std::vector<ColumnBuffer> buffers;
  std::vector<Column> children;
  std::int64_t offset = 0;
  std::int64_t null_count = 0;
  std::string name = "item";
  std::string metadata;
  /// Its one child is its dictionary.
  bool has_dictionary = false;
};

bool arrow_carries(const Tensor& tensor);

/// The manners that choose a column.
std::vector<Manner> column_manners();

Column column_for(const Tensor& tensor, Manner manner);

/// A struct, as a record batch must be.
Column batch_for(const Tensor& tensor, Manner manner);

}  // namespace lifetime
