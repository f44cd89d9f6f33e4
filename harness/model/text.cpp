#include "harness/model/text.hpp"

#include <array>
#include <cctype>
#include <cmath>
#include <csignal>
#include <cstring>
#include <map>
#include <numeric>

namespace lifetime {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string whole;
  for (const std::string& part : parts) {
    if (&part != parts.data()) whole += separator;
    whole += part;
  }
  return whole;
}

Strings split(std::string_view whole, char separator) {
  Strings parts;
  while (true) {
    const std::size_t end = whole.find(separator);
    parts.emplace_back(whole.substr(0, end));
    if (end == std::string_view::npos) return parts;
    whole.remove_prefix(end + 1);
  }
}

std::string_view trim(std::string_view padded) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = padded.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return padded.substr(first, padded.find_last_not_of(blanks) - first + 1);
}

std::string grouped(std::int64_t number) {
  std::string digits = std::to_string(number);
  const std::size_t sign = number < 0 ? 1 : 0;
  for (std::size_t end = digits.size(); end > sign + 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string counted(std::int64_t number, std::string_view noun) {
  return text("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string byte_size(double bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; std::abs(bytes) >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  if (unit > 0) return text("{:.1f} {}", bytes, units[unit]);
  return std::abs(bytes) < 10 ? text("{:.2g} B", bytes) : text("{:.0f} B", bytes);
}

std::string signal_text(int signal) {
  // glibc has names for them only from 2.32 on.
  static const std::map<int, const char*> names{
      {SIGHUP, "HUP"},   {SIGINT, "INT"},   {SIGQUIT, "QUIT"}, {SIGILL, "ILL"},   {SIGTRAP, "TRAP"},
      {SIGABRT, "ABRT"}, {SIGBUS, "BUS"},   {SIGFPE, "FPE"},   {SIGKILL, "KILL"}, {SIGSEGV, "SEGV"},
      {SIGPIPE, "PIPE"}, {SIGALRM, "ALRM"}, {SIGTERM, "TERM"}, {SIGXCPU, "XCPU"}, {SIGXFSZ, "XFSZ"},
      {SIGSYS, "SYS"},   {SIGUSR1, "USR1"}, {SIGUSR2, "USR2"}};
  const auto name = names.find(signal);
  return text("SIG{} ({})", name == names.end() ? std::to_string(signal) : name->second,
              strsignal(signal));
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i <= to.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

std::string suggestion(std::string_view given, const Strings& known) {
  const auto distance = [&](const std::string& word) { return edit_distance(given, word); };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest == known.end()) return "there is none to choose from";
  constexpr std::size_t longest_list = 16;
  if (distance(*nearest) <= 1 + given.size() / 3 || known.size() > longest_list) {
    return text("did you mean '{}'?", *nearest);
  }
  return text("use one of: {}", join(known, ", "));
}

std::uint64_t stable_hash(std::string_view words) {
  // FNV-1a, folded because its low bits depend only on the letters' low bits.
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : words)
    hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return hash ^ hash >> 32U;
}

bool is_plain_name(std::string_view name) {
  return !name.empty() && name[0] != '-' && std::ranges::all_of(name, [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '-';
  });
}

}  // namespace lifetime
