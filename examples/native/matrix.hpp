// Stands in for your library.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>

struct Matrix {
  /// Takes over `values`, which are in row-major order.
  static Matrix from_blob(float* values, std::int64_t rows, std::int64_t columns,
                          const std::function<void(void*)>& deleter) {
    return {std::shared_ptr<float>(values, deleter), rows, columns};
  }

  std::shared_ptr<float> values;
  std::int64_t rows;
  std::int64_t columns;
};
