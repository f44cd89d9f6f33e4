#include <nlohmann/json.hpp>

#include <functional>
#include <set>

#include "reports/json_fields.hpp"
#include "reports/json_report.hpp"
#include "scenarios/input_file.hpp"

namespace lifetime {
namespace {

using Json = nlohmann::json;

constexpr std::size_t largest_report = std::size_t{256} << 20;
constexpr int deepest_nesting = 16;
constexpr std::int64_t most_values = 2'000'000;
/// In a list that is read whole. The parser goes through all of it at the end of each object.
constexpr std::int64_t most_objects = 20'000;

/// `key` is what to look for in the file, to give a line.
struct FieldError : InputError {
  FieldError(std::string at, const std::string& message)
      : InputError(message), key(std::move(at)) {}
  std::string key;
};

template <class Value>
void from_json_value(const Json& json, const std::string& name, Value& value);

/// Reads one object's fields, and complains of those that are missing or unknown.
class FieldReader {
 public:
  explicit FieldReader(const Json& object) : object_(object) {}

  template <class Value>
  void operator()(const char* name, Value& value) {
    if (!object_.contains(name)) missing_.emplace_back(name);
    optional(name, value);
  }

  template <class Value>
  void optional(const char* name, Value& value) {
    skip(name);
    if (const auto found = object_.find(name); found != object_.end()) {
      from_json_value(*found, name, value);
    }
  }

  template <class Value>
  void added(const char* name, Value& value) {
    optional(name, value);
  }

  template <class Compute>
  void derived(const char* name, const Compute&) {
    skip(name);
  }

  void skip(const char* name) { known_.emplace_back(name); }

  void finish() const {
    for (const auto& item : object_.items()) {
      if (contains(known_, item.key())) continue;
      throw FieldError(item.key(), text("unknown key '{}'; {}", item.key(),
                                        suggestion(item.key(), {known_.begin(), known_.end()})));
    }
    if (missing_.empty()) return;
    throw InputError(text("the key '{}' is missing; use a report as --json wrote it", missing_[0]));
  }

 private:
  const Json& object_;
  std::vector<std::string_view> known_;
  std::vector<std::string_view> missing_;
};

template <class Value>
void from_json_value(const Json& json, const std::string& name, Value& value) {
  const auto expect = [&](bool fits, const char* kind) {
    if (!fits) throw FieldError(name, text("'{}' must hold {}", name, kind));
  };
  if constexpr (Named<Value>) {
    expect(json.is_string(), "text");
    const auto& word = json.get_ref<const std::string&>();
    try {
      value = parse_name<Value>(word, name);
    } catch (const InputError& error) {
      throw FieldError(word, error.what());
    }
  } else if constexpr (std::is_same_v<Value, std::string>) {
    expect(json.is_string(), "text");
    json.get_to(value);
  } else if constexpr (std::is_same_v<Value, Remark>) {
    from_json_value(json, name, value.template emplace<0>());
  } else if constexpr (requires { value.fields; }) {
    expect(json.is_string(), "text");
    const auto& sentence = json.get_ref<const std::string&>();
    if (!sentence.empty()) value = {decltype(value.kind)::stored, {sentence}};
  } else if constexpr (std::is_same_v<Value, bool>) {
    expect(json.is_boolean(), "true or false");
    json.get_to(value);
  } else if constexpr (std::is_arithmetic_v<Value>) {
    // Sums and differences of these must not overflow.
    constexpr double largest = sizeof(Value) == 4 ? 1e9 : 1e15;
    expect(json.is_number() && std::abs(json.get<double>()) <= largest, "a number of a usual size");
    json.get_to(value);
  } else if constexpr (requires { value.has_value(); }) {
    from_json_value(json, name, value.emplace());
  } else if constexpr (requires { value.begin(); }) {
    expect(json.is_array(), "a list");
    for (const Json& element : json) from_json_value(element, name, value.emplace_back());
  } else {
    expect(json.is_object(), "an object");
    FieldReader reader(json);
    if constexpr (std::is_same_v<Value, Finding>) reader.skip("replay");
    if constexpr (std::is_same_v<Value, Run>) {
      for (const char* own : {"schema", "verdict", "summary", "cases"}) reader.skip(own);
    }
    fields(reader, value);
    reader.finish();
  }
}

void check_schema(const Json& document) {
  if (!document.is_object() || !document.contains("schema") ||
      !document["schema"].is_number_integer()) {
    throw InputError("it is not a lifetime-check report; name a file that --json wrote");
  }
  if (document["schema"] > report_schema || document["schema"] < 1) {
    throw FieldError("schema", text("it has schema {}, and this lifetime-check reads up to {}; "
                                    "upgrade lifetime-check",
                                    document["schema"].dump(), report_schema));
  }
}

/// Takes the items of the long lists one by one, so that they are never all in memory as JSON.
class RunParser {
 public:
  Run parse(const std::string& contents) {
    const Json document = Json::parse(contents, std::bind_front(&RunParser::keeps, this));
    check_schema(document);
    from_json_value(document, "report", run_);
    if (bad_item_) std::rethrow_exception(bad_item_);
    if (!document.value("cases", Json()).is_array())
      throw FieldError("cases", "'cases' must hold a list");
    return std::move(run_);
  }

 private:
  using Event = Json::parse_event_t;

  bool keeps(int depth, Event event, const Json& parsed) {
    if (depth > deepest_nesting) {
      throw InputError(
          text("it is nested more than {} levels deep, which no report is", deepest_nesting));
    }
    if (depth == 1 && event == Event::key) begin_field(parsed.get<std::string>());
    if (depth == 1 && event == Event::value && key_ == "schema") {
      check_schema({{key_, parsed}});
      has_schema_ = true;
    }
    const bool is_streamed = depth >= 2 && take_;
    if (++(is_streamed ? values_in_item_ : other_values_) > most_values) {
      throw InputError(text("one of its parts has more than {} values, which no report's has",
                            grouped(most_values)));
    }
    if (event == Event::array_start || event == Event::object_start) objects_.at(depth + 1) = 0;
    if (event == Event::object_start && !(is_streamed && depth == 2) &&
        ++objects_.at(depth) > most_objects) {
      throw InputError(text("one of its lists has more than {} objects, which no report's has",
                            grouped(most_objects)));
    }
    const bool is_whole =
        event == Event::object_end || event == Event::array_end || event == Event::value;
    if (!is_streamed || depth != 2 || !is_whole) return true;
    take_item(parsed);
    return false;
  }

  void begin_field(std::string key) {
    key_ = std::move(key);
    take_ = nullptr;
    const auto stream = [&](const char* name, auto& list) {
      if (key_ == name)
        take_ = [name, &list](const Json& item) {
          from_json_value(item, name, list.emplace_back());
        };
    };
    stream("cases", run_.cases);
    stream("evidence", run_.evidence);
    stream("findings", run_.findings);
    stream("lifecycles", run_.lifecycles);
    stream("tensors", run_.tensors);
  }

  void take_item(const Json& item) {
    // After a bad one, the rest only gets as much time as one item.
    if (bad_item_) return;
    values_in_item_ = 0;
    try {
      take_(item);
    } catch (const InputError&) {
      // A newer schema would explain it, and may come later.
      if (has_schema_) throw;
      bad_item_ = std::current_exception();
    }
  }

  Run run_;
  /// At the top level.
  std::string key_;
  /// Empty unless that is one of the long lists.
  std::function<void(const Json&)> take_;
  bool has_schema_ = false;
  std::int64_t values_in_item_ = 0;
  std::int64_t other_values_ = 0;
  /// By depth, in the list that is open there.
  std::array<std::int64_t, deepest_nesting + 2> objects_{};
  std::exception_ptr bad_item_;
};

void check_references(const Run& run) {
  std::set<std::string> known;
  for (const Scenario& tensor : run.tensors) known.insert("tensor " + tensor.name);
  for (const Scenario& lifecycle : run.lifecycles) known.insert("lifecycle " + lifecycle.name);
  for (const TargetSummary& target : run.targets) {
    for (const PathSummary& path : target.paths)
      known.insert(text("path {}/{}", target.name, path.id));
  }
  if ((is_suite(run) || is_of_a_program(run))) known.insert({"tensor ", "lifecycle "});
  const auto check_case = [&](const CaseResult& result) {
    for (const std::string& part : {"tensor " + result.tensor, "lifecycle " + result.lifecycle,
                                    text("path {}/{}", result.target, result.path)}) {
      if (known.contains(part)) continue;
      throw FieldError(result.id(),
                       text("a case has the {}, which the report does not list", part));
    }
  };
  std::ranges::for_each(run.cases, check_case);
  for (const CaseEvidence& evidence : run.evidence) check_case(evidence.first.result);
  for (const Finding& finding : run.findings) {
    if (find_named(run.targets, finding.key.target)) continue;
    throw FieldError(finding.key.target, "a finding has a target that the report does not list");
  }
  std::set<FindingKey> keys;
  for (const Finding& finding : run.findings) keys.insert(finding.key);
  for (const CaseResult& result : run.cases) {
    const auto is_listed = [&](auto& violation) {
      return keys.contains(key_of(result, violation));
    };
    if (!(is_suite(run) || is_of_a_program(run)) ||
        std::ranges::all_of(result.violations, is_listed))
      continue;
    throw FieldError(result.id(), "a test has a finding that the report does not list");
  }
  if (run.shard.index < 1 || run.shard.index > run.shard.count) {
    throw FieldError("shard", "the shard's index must be from 1 to its count");
  }
}

Run read_json(const std::filesystem::path& file) {
  const std::string contents = read_input_file(file, largest_report);
  const auto complaint = [&](std::size_t offset, std::string_view message) {
    if (offset == std::string::npos) return InputError(text("{}: {}", file.string(), message));
    const auto line = std::ranges::count(std::string_view(contents).substr(0, offset), '\n') + 1;
    return InputError(text("{}:{}: {}", file.string(), line, message));
  };
  try {
    Run run = RunParser().parse(contents);
    check_references(run);
    return run;
  } catch (const Json::parse_error& error) {
    const bool is_encoding = std::string_view(error.what()).find("UTF-8") != std::string_view::npos;
    throw complaint(error.byte - 1,
                    error.byte > contents.size() ? "the report is cut short; write it again"
                    : is_encoding ? "it is not UTF-8 text; save it as UTF-8"
                                  : "this is not valid JSON; name a file that --json wrote");
  } catch (const Json::exception&) {
    throw complaint(std::string::npos, "a number is out of range; name a file that --json wrote");
  } catch (const FieldError& error) {
    throw complaint(contents.find('"' + error.key + '"'), error.what());
  } catch (const InputError& error) {
    throw complaint(std::string::npos, error.what());
  }
}

}  // namespace

std::vector<SavedRun> read_runs(const Strings& files) {
  std::vector<SavedRun> runs;
  runs.reserve(files.size());
  for (const std::string& file : files) runs.push_back({file, read_json(file)});
  return runs;
}

}  // namespace lifetime
