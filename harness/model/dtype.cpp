#include "harness/model/dtype.hpp"

#include <array>
#include <charconv>
#include <optional>

#include "harness/model/errors.hpp"
#include "harness/model/text.hpp"

namespace lifetime {
namespace {

struct Family {
  std::string_view name;
  std::uint8_t code;
  /// 0 where the name is followed by the width.
  std::uint8_t fixed_bits;
};

constexpr std::array<Family, 18> families{{
    {"int", kDLInt, 0},
    {"uint", kDLUInt, 0},
    {"float", kDLFloat, 0},
    {"opaque", kDLOpaqueHandle, 0},
    {"bfloat", kDLBfloat, 0},
    {"complex", kDLComplex, 0},
    {"bool", kDLBool, 8},
    {"float8_e3m4", kDLFloat8_e3m4, 8},
    {"float8_e4m3", kDLFloat8_e4m3, 8},
    {"float8_e4m3b11fnuz", kDLFloat8_e4m3b11fnuz, 8},
    {"float8_e4m3fn", kDLFloat8_e4m3fn, 8},
    {"float8_e4m3fnuz", kDLFloat8_e4m3fnuz, 8},
    {"float8_e5m2", kDLFloat8_e5m2, 8},
    {"float8_e5m2fnuz", kDLFloat8_e5m2fnuz, 8},
    {"float8_e8m0fnu", kDLFloat8_e8m0fnu, 8},
    {"float6_e2m3fn", kDLFloat6_e2m3fn, 6},
    {"float6_e3m2fn", kDLFloat6_e3m2fn, 6},
    {"float4_e2m1fn", kDLFloat4_e2m1fn, 4},
}};

const Family* family_of(DType dtype) {
  const auto* found = std::ranges::find(families, dtype.code, &Family::code);
  const bool fits =
      found != families.end() && (found->fixed_bits == 0 || found->fixed_bits == dtype.bits);
  return fits ? found : nullptr;
}

bool take_prefix(std::string_view& rest, std::string_view prefix) {
  if (!rest.starts_with(prefix)) return false;
  rest.remove_prefix(prefix.size());
  return true;
}

template <class Number>
bool take_positive(std::string_view& rest, Number& number) {
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
  return error == std::errc{} && number > 0;
}

/// Reads what follows a family's name: the width, if it is open, and the lanes.
std::optional<DType> finish(DType dtype, std::string_view rest) {
  if (dtype.bits == 0 && !take_positive(rest, dtype.bits)) return std::nullopt;
  if (take_prefix(rest, "x") && !take_positive(rest, dtype.lanes)) return std::nullopt;
  return rest.empty() ? std::optional(dtype) : std::nullopt;
}

}  // namespace

bool is_known(DType dtype) { return family_of(dtype) != nullptr; }

std::string dtype_name(DType dtype) {
  const Family* family = family_of(dtype);
  std::string name = family ? std::string(family->name) : text("code{}_", dtype.code);
  if (!family || family->fixed_bits == 0) name += std::to_string(dtype.bits);
  return dtype.lanes == 1 ? name : text("{}x{}", name, dtype.lanes);
}

DType parse_dtype(std::string_view name) {
  Strings known{"int8", "int32", "int64", "uint8", "float16", "float32", "float64", "bfloat16"};
  for (const Family& family : families) {
    std::string_view rest = name;
    if (take_prefix(rest, family.name)) {
      if (const auto dtype = finish({family.code, family.fixed_bits}, rest)) return *dtype;
    }
    if (family.fixed_bits != 0) known.emplace_back(family.name);
  }
  std::string_view rest = name;
  std::uint8_t code = 0;
  if (take_prefix(rest, "code") && take_positive(rest, code) && take_prefix(rest, "_")) {
    if (const auto dtype = finish({code, 0}, rest)) return *dtype;
  }
  throw InputError(text("unknown dtype '{}'; {}", name, suggestion(name, known)));
}

}  // namespace lifetime
