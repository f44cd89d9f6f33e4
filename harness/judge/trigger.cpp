#include "harness/judge/trigger.hpp"

#include <bit>
#include <map>
#include <set>
#include <span>
#include <tuple>

namespace lifetime {
namespace {

/// One bit per case.
class CaseSet {
 public:
  CaseSet() = default;
  explicit CaseSet(std::size_t size) : words_(size / 64 + 1) {}

  void add(std::size_t index) { words_[index / 64] |= std::uint64_t{1} << index % 64; }
  bool has(std::size_t index) const { return (words_[index / 64] >> index % 64 & 1U) != 0; }

  CaseSet within(const CaseSet& other) const { return masked(other, 0); }
  CaseSet without(const CaseSet& other) const { return masked(other, ~std::uint64_t{0}); }

  std::int64_t size() const { return count_within(*this); }

  bool meets(const CaseSet& other) const {
    return !std::ranges::equal(words_, other.words_, [](auto a, auto b) { return (a & b) == 0; });
  }

  std::int64_t count_within(const CaseSet& other) const {
    std::int64_t total = 0;
    for (std::size_t i = 0; i < words_.size(); ++i) {
      // Most words are empty.
      if (const std::uint64_t both = words_[i] & other.words_[i]) total += std::popcount(both);
    }
    return total;
  }

 private:
  CaseSet masked(const CaseSet& other, std::uint64_t flip) const {
    CaseSet result = *this;
    for (std::size_t i = 0; i < words_.size(); ++i) result.words_[i] &= other.words_[i] ^ flip;
    return result;
  }

  std::vector<std::uint64_t> words_;
};

std::string negated(const std::string& tag) {
  if (tag.starts_with('`')) return "unless " + tag;
  if (tag.find(',') != std::string::npos) return text("not ({})", tag);
  constexpr std::string_view exception = " other than ";
  if (const std::size_t at = tag.find(exception); at != std::string::npos)
    return tag.substr(at + exception.size());
  const std::map<std::string, std::string> opposites{
      {"a ", "no "}, {"an ", "no "}, {"no ", "some "}, {"not ", ""}};
  for (const auto& [start, opposite] : opposites) {
    if (tag.starts_with(start)) return opposite + tag.substr(start.size());
  }
  return "not " + tag;
}

struct Term {
  std::string words;
  /// What it adds to a description's length; a name explains less than a tag.
  int weight;
  CaseSet cases;
};

struct Description {
  Strings terms;
  CaseSet cases;
  std::int64_t covered = 0;
  int weight = 0;
};

class Search {
 public:
  Search(const std::vector<Tagged>& failing, const std::vector<Tagged>& passing)
      : size_(failing.size() + passing.size()), all_(size_), uncovered_(size_), passing_(size_) {
    for (std::size_t i = 0; i < size_; ++i) {
      const bool fails = i < failing.size();
      const Tagged& tagged = fails ? failing[i] : passing[i - failing.size()];
      all_.add(i);
      tags_.insert(tagged.tags.begin(), tagged.tags.end());
      (fails ? uncovered_ : passing_).add(i);
      for (const Strings* words : {&tagged.tags, &tagged.names}) {
        for (const std::string& word : *words)
          having_.try_emplace(word, size_).first->second.add(i);
      }
    }
  }

  bool is_covered(std::size_t index) const { return !uncovered_.has(index); }
  std::int64_t uncovered_count() const { return uncovered_.size(); }

  /// The description of `seed` that fits no passing case and covers the most failing ones.
  std::string cover(const Tagged& seed) {
    std::vector<Term> terms;
    for (const std::string& tag : seed.tags) terms.push_back({tag, 2, having_.at(tag)});
    for (const std::string& tag : tags_) {
      if (!contains(seed.tags, tag))
        terms.push_back({negated(tag), 5, all_.without(having_.at(tag))});
    }
    for (const std::string& name : seed.names) terms.push_back({name, 6, having_.at(name)});
    best_ = {};
    extend({{}, all_}, terms);
    if (best_.covered == 0) best_ = {seed.names, all_};
    uncovered_ = uncovered_.without(best_.cases);
    return best_.terms.empty() ? "always" : join(best_.terms, ", ");
  }

 private:
  void extend(const Description& partial, std::span<const Term> terms) {
    constexpr std::size_t most_terms = 3;
    const std::int64_t covered = partial.cases.count_within(uncovered_);
    if (std::tuple(covered, -partial.weight) <= std::tuple(best_.covered, -best_.weight)) return;
    const std::int64_t wrongly_covered = partial.cases.count_within(passing_);
    if (wrongly_covered == 0) {
      best_ = partial;
      best_.covered = covered;
      return;
    }
    if (partial.terms.size() == most_terms) return;
    const CaseSet failing = partial.cases.within(uncovered_);
    const CaseSet passing = partial.cases.within(passing_);
    for (std::size_t i = 0; i < terms.size(); ++i) {
      // The last term has to leave no passing case.
      const bool is_last = partial.terms.size() + 1 == most_terms;
      if (is_last ? passing.meets(terms[i].cases)
                  : passing.count_within(terms[i].cases) == wrongly_covered)
        continue;
      if (failing.count_within(terms[i].cases) < best_.covered) continue;
      Description longer{partial.terms, partial.cases.within(terms[i].cases), 0,
                         partial.weight + terms[i].weight};
      longer.terms.push_back(terms[i].words);
      extend(longer, terms.subspan(i + 1));
    }
  }

  std::size_t size_;
  CaseSet all_;
  CaseSet uncovered_;
  CaseSet passing_;
  std::map<std::string, CaseSet> having_;
  std::set<std::string> tags_;
  Description best_;
};

}  // namespace

std::string find_trigger(const std::vector<Tagged>& failing, const std::vector<Tagged>& passing) {
  constexpr std::size_t most_alternatives = 4;
  Search search(failing, passing);
  Strings alternatives;
  for (std::size_t i = 0; i < failing.size() && alternatives.size() < most_alternatives; ++i) {
    if (!search.is_covered(i)) alternatives.push_back(search.cover(failing[i]));
  }
  if (search.uncovered_count() > 0) {
    alternatives.push_back(counted(search.uncovered_count(), "other case"));
  }
  return join(alternatives, "; or ");
}

}  // namespace lifetime
