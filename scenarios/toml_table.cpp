#include "scenarios/toml_table.hpp"

#define TOML_HEADER_ONLY 1
#define TOML_MAX_NESTED_VALUES 16
#include <toml++/toml.h>

#include "scenarios/input_file.hpp"

namespace lifetime {

struct TomlTable::Place {
  struct Document {
    std::string file;
    std::string contents;
    toml::table root;
  };

  std::shared_ptr<const Document> document;
  const toml::table* table;
};

namespace {

/// The parser limits nested values, but recurses without limit over the parts of a dotted key.
void refuse_deep_keys(const std::string& file, const std::string& contents) {
  constexpr std::ptrdiff_t most_dots = 1000;
  std::size_t number = 0;
  for (const std::string& line : split(contents, '\n')) {
    ++number;
    if (std::ranges::count(line, '.') > most_dots) {
      throw InputError(text("{}:{}: the line is nested too deeply; split it", file, number));
    }
  }
}

template <class Value>
std::optional<Value> value_at(const TomlTable& owner, const toml::node* node, std::string_view key,
                              std::string_view expected) {
  if (!node) return std::nullopt;
  const auto value =
      std::is_same_v<Value, double> ? node->value<Value>() : node->value_exact<Value>();
  if (!value) throw owner.error(key, text("'{}' must be {}", key, expected));
  return value;
}

template <class Value>
std::optional<std::vector<Value>> values_at(const TomlTable& owner, const toml::node* node,
                                            std::string_view key, std::string_view expected) {
  if (!node) return std::nullopt;
  const std::string complaint = text("'{}' must be a list of {}", key, expected);
  if (!node->is_array()) throw owner.error(key, complaint);
  std::vector<Value> values;
  for (const toml::node& element : *node->as_array()) {
    const auto value = element.value_exact<Value>();
    if (!value) throw owner.error(key, complaint, values.size());
    values.push_back(*value);
  }
  return values;
}

}  // namespace

TomlTable TomlTable::read(const std::filesystem::path& file, std::int64_t newest_schema,
                          std::size_t largest_file) {
  return parse(file, read_input_file(file, largest_file), newest_schema);
}

TomlTable TomlTable::parse(const std::filesystem::path& file, const std::string& contents,
                           std::int64_t newest_schema) {
  refuse_deep_keys(file, contents);
  const auto document = std::make_shared<Place::Document>(Place::Document{file, contents});
  try {
    document->root = toml::parse(contents);
  } catch (const toml::parse_error& cause) {
    const bool is_encoding = cause.description().find("utf-8") != std::string_view::npos;
    throw InputError(text("{}:{}: {}", file.string(), cause.source().begin.line,
                          is_encoding ? "it is not UTF-8 text; save it as UTF-8"
                                      : text("this is not valid TOML: {}", cause.description())));
  }
  TomlTable root(std::make_shared<Place>(Place{document, &document->root}));
  const std::int64_t schema = root.integer("schema", 1, INT64_MAX).value_or(1);
  if (schema > newest_schema) {
    throw root.error("schema", text("it has schema {}, and this lifetime-check reads up to {}; "
                                    "upgrade lifetime-check",
                                    schema, newest_schema));
  }
  return root;
}

void TomlTable::allow_only(const Strings& known) const {
  for (const std::string& key : keys()) {
    if (!contains(known, key)) {
      throw error(key, text("unknown key '{}'; {}", key, suggestion(key, known)));
    }
  }
}

bool TomlTable::has(std::string_view key) const { return place_->table->contains(key); }

bool TomlTable::has_tables(std::string_view key) const {
  return (*place_->table)[key].is_array_of_tables();
}

std::size_t TomlTable::line() const { return place_->table->source().begin.line; }

const std::string& TomlTable::contents() const { return place_->document->contents; }

Strings TomlTable::keys() const {
  std::vector<std::pair<toml::source_position, std::string>> placed;
  for (const auto& [key, node] : *place_->table) placed.emplace_back(key.source().begin, key.str());
  std::ranges::stable_sort(placed, [](const auto& a, const auto& b) { return a.first < b.first; });
  Strings keys;
  for (const auto& [position, key] : placed) keys.push_back(key);
  return keys;
}

std::optional<std::string> TomlTable::string(std::string_view key) const {
  return value_at<std::string>(*this, place_->table->get(key), key, "text in quotes");
}

std::optional<bool> TomlTable::boolean(std::string_view key) const {
  return value_at<bool>(*this, place_->table->get(key), key, "true or false, without quotes");
}

std::optional<double> TomlTable::number(std::string_view key) const {
  return value_at<double>(*this, place_->table->get(key), key, "a number, without quotes");
}

std::optional<std::int64_t> TomlTable::integer(std::string_view key, std::int64_t lowest,
                                               std::int64_t highest) const {
  const auto value =
      value_at<std::int64_t>(*this, place_->table->get(key), key, "a whole number, without quotes");
  if (value && (*value < lowest || *value > highest)) {
    throw error(key, text("'{}' must be from {} to {}", key, lowest, highest));
  }
  return value;
}

std::optional<Strings> TomlTable::strings(std::string_view key) const {
  return values_at<std::string>(*this, place_->table->get(key), key, "texts in quotes");
}

std::optional<std::vector<std::int64_t>> TomlTable::integers(std::string_view key) const {
  return values_at<std::int64_t>(*this, place_->table->get(key), key, "whole numbers");
}

TomlTable TomlTable::table(std::string_view key) const {
  static const toml::table empty;
  const toml::node* node = place_->table->get(key);
  if (node && !node->is_table()) throw error(key, text("'{0}' must be a table, as in [{0}]", key));
  return TomlTable(
      std::make_shared<Place>(Place{place_->document, node ? node->as_table() : &empty}));
}

std::vector<TomlTable> TomlTable::tables(std::string_view key) const {
  std::vector<TomlTable> tables;
  const toml::node* node = place_->table->get(key);
  if (!node || (node->is_array() && node->as_array()->empty())) return tables;
  if (!node->is_array_of_tables()) {
    throw error(key, text("'{0}' must be a list of tables, as in [[{0}]]", key));
  }
  for (const toml::node& element : *node->as_array()) {
    tables.push_back(
        TomlTable(std::make_shared<Place>(Place{place_->document, element.as_table()})));
  }
  return tables;
}

InputError TomlTable::error(std::string_view key, std::string_view message,
                            std::optional<std::size_t> element) const {
  const toml::node* node = place_->table->get(key);
  if (node && element && node->is_array() && *element < node->as_array()->size()) {
    node = node->as_array()->get(*element);
  }
  const auto line = (node ? node : place_->table)->source().begin.line;
  return InputError{
      text("{}:{}: {}", place_->document->file, std::max<std::uint32_t>(line, 1), message)};
}

}  // namespace lifetime
