#pragma once

#include <nlohmann/json.hpp>

#include <optional>

#include "harness/model/names.hpp"
#include "harness/model/reason.hpp"

namespace nlohmann {

template <lifetime::Named Enum>
struct adl_serializer<Enum, void> {
  template <class Json>
  static void to_json(Json& json, Enum value) {
    json = lifetime::name_of(value);
  }

  template <class Json>
  static void from_json(const Json& json, Enum& value) {
    value = lifetime::parse_name<Enum>(json.template get<std::string>(), "value");
  }
};

template <class Value>
struct adl_serializer<std::optional<Value>, void> {
  template <class Json>
  static void to_json(Json& json, const std::optional<Value>& value) {
    json = value ? Json(*value) : Json(nullptr);
  }

  template <class Json>
  static void from_json(const Json& json, std::optional<Value>& value) {
    value = json.is_null() ? std::nullopt : std::optional(json.template get<Value>());
  }
};

}  // namespace nlohmann

namespace lifetime {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reason, kind, fields)

}  // namespace lifetime
