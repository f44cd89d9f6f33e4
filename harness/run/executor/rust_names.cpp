#include "harness/run/executor/rust_names.hpp"

#include <cctype>
#include <stdexcept>
#include <utility>

namespace lifetime {
namespace {

/// Follows the grammar in the rustc book's "v0 Symbol Format". Throws std::out_of_range at what it
/// does not know, such as the type of a function.
class V0Reader {
 public:
  explicit V0Reader(std::string_view letters) : letters_(letters) {}

  /// Generic arguments at its end need not be read.
  std::string name() {
    takes('I');
    return path();
  }

 private:
  std::string path() {
    switch (next()) {
      case 'C': return identifier();
      case 'N': {
        const bool is_closure = next() == 'C';
        const std::string outer = path();
        const std::string own = identifier();
        return outer + "::" + (is_closure ? "{closure}" : own);
      }
      case 'M': return skip_implementation(), type();
      case 'X': skip_implementation(); [[fallthrough]];
      case 'Y': {
        std::string own = type();
        path();
        return own;
      }
      case 'I': {
        std::string plain = path();
        while (!takes('E')) type();
        return plain;
      }
      case 'B': return earlier(&V0Reader::path);
      default: throw std::out_of_range("no path");
    }
  }

  char next() {
    // References may lead in a circle.
    constexpr int most_steps = 2000;
    if (++steps_ > most_steps) throw std::out_of_range("too long");
    return letters_.at(place_++);
  }

  bool takes(char letter) { return letters_.at(place_) == letter && next() == letter; }

  std::size_t base_62() {
    constexpr std::string_view digits =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (takes('_')) return 0;
    std::size_t number = 0;
    while (!takes('_')) number = 62 * number + digits.find(next());
    return number + 1;
  }

  std::string identifier() {
    if (takes('s')) base_62();
    takes('u');
    std::size_t length = 0;
    if (!takes('0')) {
      while (std::isdigit(letters_.at(place_)) != 0) length = 10 * length + (next() - '0');
      takes('_');
    }
    return std::string(letters_.substr(std::exchange(place_, place_ + length), length));
  }

  void skip_implementation() {
    if (takes('s')) base_62();
    path();
  }

  std::string earlier(std::string (V0Reader::*read)()) {
    const std::size_t target = base_62();
    const std::size_t back = std::exchange(place_, target);
    std::string found = (this->*read)();
    place_ = back;
    return found;
  }

  std::string type() {
    if (std::islower(letters_.at(place_)) != 0) return next(), "_";
    if (takes('B')) return earlier(&V0Reader::type);
    if (takes('L')) return base_62(), "";
    if (takes('K')) {
      // A constant's value is in hexadecimal digits.
      if (takes('B')) return base_62(), "";
      while (!takes('p') && next() != '_') {
      }
      return "";
    }
    if (takes('T')) {
      while (!takes('E')) type();
      return "tuple";
    }
    if (takes('R') || takes('Q')) {
      if (takes('L')) base_62();
      return type();
    }
    return takes('P') || takes('O') || takes('S') ? type() : path();
  }

  std::string_view letters_;
  std::size_t place_ = 0;
  int steps_ = 0;
};

}  // namespace

std::string legacy_rust_name(std::string demangled) {
  // It ends in a hash, and has codes for what the C++ scheme cannot spell.
  constexpr std::size_t hash_size = 19;
  if (demangled.size() <= hash_size || demangled.ends_with(')') ||
      !demangled.substr(demangled.size() - hash_size).starts_with("::h"))
    return "";
  demangled.resize(demangled.size() - hash_size);
  for (const auto& [code, sign] : {std::pair("_$", "$"),
                                   {"$LT$", "<"},
                                   {"$GT$", ">"},
                                   {"$u20$", " "},
                                   {"$RF$", "&"},
                                   {"$C$", ","},
                                   {"$u7b$", "{"},
                                   {"$u7d$", "}"},
                                   {"..", "::"}}) {
    for (std::size_t place = 0; (place = demangled.find(code, place)) != std::string::npos;)
      demangled.replace(place, std::string_view(code).size(), sign);
  }
  return demangled;
}

std::string v0_rust_name(const std::string& symbol) {
  try {
    return V0Reader(std::string_view(symbol).substr(2)).name();
  } catch (const std::out_of_range&) {
    return symbol;
  }
}

}  // namespace lifetime
