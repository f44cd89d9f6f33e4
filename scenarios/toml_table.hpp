#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "harness/model/errors.hpp"
#include "harness/model/text.hpp"

namespace lifetime {

/// A table of a user's TOML file. Every complaint is an InputError with the file and the line.
class TomlTable {
 public:
  /// Files have 16 levels at most. A `schema` key, if there is one, may not be newer.
  static TomlTable read(const std::filesystem::path& file, std::int64_t newest_schema,
                        std::size_t largest_file = std::size_t{1} << 20);
  static TomlTable parse(const std::filesystem::path& file, const std::string& contents,
                         std::int64_t newest_schema);

  void allow_only(const Strings& known) const;

  bool has(std::string_view key) const;
  bool has_tables(std::string_view key) const;

  /// The line on which the table begins.
  std::size_t line() const;
  /// The whole file.
  const std::string& contents() const;

  /// In the file's order.
  Strings keys() const;

  std::optional<std::string> string(std::string_view key) const;
  std::optional<bool> boolean(std::string_view key) const;
  std::optional<double> number(std::string_view key) const;
  std::optional<std::int64_t> integer(std::string_view key, std::int64_t lowest,
                                      std::int64_t highest) const;
  std::optional<Strings> strings(std::string_view key) const;
  std::optional<std::vector<std::int64_t>> integers(std::string_view key) const;

  /// Empty if there is no such key.
  TomlTable table(std::string_view key) const;
  std::vector<TomlTable> tables(std::string_view key) const;

  template <class Value>
  Value required(std::string_view key, std::optional<Value> value) const {
    if (!value) throw error(key, text("the key '{}' is missing; add it", key));
    return std::move(*value);
  }

  /// Runs `parse`, and puts the key's place in front of an InputError that it throws.
  template <class Parse>
  auto at(std::string_view key, Parse parse) const {
    try {
      return parse();
    } catch (const InputError& cause) {
      throw error(key, cause.what());
    }
  }

  /// At the key, or at that element of its array; at the table itself if it has no such key.
  InputError error(std::string_view key, std::string_view message,
                   std::optional<std::size_t> element = std::nullopt) const;

 private:
  struct Place;
  explicit TomlTable(std::shared_ptr<const Place> place) : place_(std::move(place)) {}

  std::shared_ptr<const Place> place_;
};

}  // namespace lifetime
