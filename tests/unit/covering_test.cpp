#include "harness/run/plan/covering.hpp"

#include <gtest/gtest.h>

#include <map>

#include "harness/run/plan/plan.hpp"
#include "scenarios/catalogue.hpp"

namespace lifetime {
namespace {

/// A target with paths that each describe other tensors.
Abilities target_for(const Catalogue& catalogue) {
  Abilities target{.name = "t", .verbs = {Verb::make, Verb::view, Verb::exit}};
  std::vector<Manner> manners(names_of(Manner{}).size());
  for (std::size_t i = 0; i < manners.size(); ++i) manners[i] = static_cast<Manner>(i);
  target.manners = manners;
  const std::map<std::string, bool (*)(const Tensor&)> paths{
      {"any", [](const Tensor&) { return true; }},
      {"writable", [](const Tensor& tensor) { return !tensor.read_only; }},
      {"no-offset",
       [](const Tensor& tensor) { return tensor.byte_offset == 0 && !tensor.null_data; }},
      {"flat",
       [](const Tensor& tensor) { return is_contiguous(tensor) && !tensor.shape.empty(); }}};
  for (const auto& [path, carries] : paths) {
    Entry entry{.path = path, .manners = manners};
    for (const Tensor& tensor : catalogue.tensors) {
      if (carries(tensor)) entry.carries.push_back(tensor.name);
    }
    target.importers.push_back(entry);
    target.exporters.push_back(entry);
  }
  return target;
}

/// "PATH/LIFECYCLE: TRAIT", and whether a case that has them is looped.
std::map<std::string, bool> pairs_in(const Plan& plan) {
  std::map<std::string, bool> pairs;
  for (const auto& task : plan.tasks) {
    const Case& subject = task.subject;
    for (const std::string& trait : traits_of(*subject.tensor))
      pairs[text("{}/{}: {}", subject.entry().path, subject.lifecycle->name, trait)] |=
          task.loop != LoopLength::none;
  }
  return pairs;
}

TEST(Covering, EveryTraitMeetsEveryLifecycleOnEveryPathInFewCases) {
  Catalogue catalogue = load_catalogue(LIFETIME_CHECK_SOURCES "/scenarios/data");
  const Abilities target = target_for(catalogue);
  const Plan usual = plan_cases(target, catalogue);
  catalogue.is_exhaustive = true;
  const Plan full = plan_cases(target, catalogue);
  const std::map<std::string, bool> met = pairs_in(usual);
  for (const auto& [pair, is_looped] : pairs_in(full))
    EXPECT_TRUE(met.contains(pair) && met.at(pair) == is_looped) << pair;
  EXPECT_TRUE(met.contains("any/own-export-at-exit: an axis of size 1"));
  EXPECT_GT(full.tasks.size(), 5 * usual.tasks.size());
  EXPECT_EQ(std::ranges::count(full.tasks, false, &Task::is_extra), std::ssize(usual.tasks));
}

}  // namespace
}  // namespace lifetime
