#include "reports/json_report.hpp"

#include <nlohmann/json.hpp>

#include "reports/json_fields.hpp"
#include "reports/outcome.hpp"
#include "reports/phrases.hpp"
#include "reports/wording.hpp"

namespace lifetime {
namespace {

using OrderedJson = nlohmann::ordered_json;

template <class Value>
OrderedJson to_json_value(const Value& value);

struct FieldWriter {
  template <class Value>
  void operator()(const char* name, const Value& value) {
    object[name] = to_json_value(value);
  }

  template <class Compute>
  void derived(const char* name, const Compute& compute) {
    (*this)(name, compute());
  }

  /// Always written, and missing from older reports.
  template <class Value>
  void added(const char* name, const Value& value) {
    (*this)(name, value);
  }

  /// Left out where it is empty or false.
  template <class Value>
  void optional(const char* name, const Value& value) {
    if constexpr (requires { value.empty(); }) {
      if (!value.empty()) (*this)(name, value);
    } else if (value) {
      (*this)(name, value);
    }
  }

  OrderedJson object = OrderedJson::object();
};

template <class Value>
OrderedJson to_json_value(const Value& value) {
  if constexpr (Named<Value>) {
    return name_of(value);
  } else if constexpr (requires { words_of(value); }) {
    return words_of(value);
  } else if constexpr (std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>) {
    return value;
  } else if constexpr (requires { value.has_value(); }) {
    return value ? to_json_value(*value) : OrderedJson();
  } else if constexpr (requires { value.begin(); }) {
    OrderedJson list = OrderedJson::array();
    for (const auto& element : value) list.push_back(to_json_value(element));
    return list;
  } else {
    FieldWriter writer;
    // The list of fields serves reading too, so it takes a mutable value; the writer only reads.
    fields(writer, const_cast<Value&>(value));
    return std::move(writer.object);
  }
}

std::string dump(const OrderedJson& json, int indent) {
  return json.dump(indent, ' ', false, OrderedJson::error_handler_t::replace);
}

}  // namespace

void write_json(std::ostream& stream, const Run& run) {
  OrderedJson head{{"schema", report_schema},
                   {"verdict", outcome_of(run).verdict},
                   {"summary", to_json_value(tally_of(run))}};
  head.update(to_json_value(run));
  for (std::size_t i = 0; i < run.findings.size(); ++i) {
    head["findings"][i]["replay"] = replay_command(run, run.findings[i]);
  }
  // The cases follow one by one, so that a large run is never in memory twice.
  const std::string opening = dump(head, 2);
  stream << opening.substr(0, opening.rfind('\n')) << ",\n  \"cases\": [";
  for (const CaseResult& result : run.cases) {
    stream << (&result == run.cases.data() ? "\n    " : ",\n    ")
           << dump(to_json_value(result), -1);
  }
  stream << "\n  ]\n}\n";
}

}  // namespace lifetime
