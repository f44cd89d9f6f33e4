// Properties of the gate, over generated libraries and the baselines of their earlier releases.

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <random>
#include <sstream>

#include "harness/judge/decide.hpp"
#include "reports/annotations.hpp"
#include "reports/baseline/baseline.hpp"
#include "reports/html.hpp"
#include "reports/json_report.hpp"
#include "reports/junit.hpp"
#include "reports/markdown.hpp"
#include "reports/merge.hpp"
#include "reports/outcome.hpp"
#include "tests/unit/scripted_executor.hpp"

namespace lifetime {
namespace {

enum class Flaw : std::uint8_t { keeps, grows, touches, ignores_flag };

struct PlantedFlaw {
  Flaw flaw;
  std::string tensor;
  bool needs_view;
};

/// A release of a library, and how it is checked.
struct Release {
  std::string name = "t";
  std::vector<PlantedFlaw> flaws;
  Strings unasked;
  bool has_views = true;
  bool has_heap_meter = true;
  bool is_interrupted = false;
  std::int64_t iterations = 10'000;

  Run run(Shard shard = {}) const {
    Bench bench;
    bench.target.name = name;
    if (!has_views) bench.target.verbs.clear();
    ScriptedExecutor executor([&](Scene& scene) { play(scene); });
    std::vector<std::int64_t> positions;
    Evidence evidence = bench.gather(executor, [&](std::size_t place) {
      const bool is_own = static_cast<int>(place) % shard.count + 1 == shard.index;
      if (is_own) positions.push_back(static_cast<std::int64_t>(place) + 1);
      return is_own;
    });
    for (std::size_t i = 0; shard.count > 1 && i < positions.size(); ++i)
      evidence.cases[i].first.result.position = positions[i];
    Run& frame = evidence.frame;
    frame.shard = shard;
    frame.iterations = iterations;
    frame.interrupted = is_interrupted;
    TargetSummary& target = frame.targets.front();
    target.paths = {{"p", "", true, true}};
    target.meters = {{"heap", has_heap_meter}};
    target.lifecycles = plan_cases(bench.target, bench.catalogue).lifecycles;
    return decide(std::move(evidence));
  }

  void play(Scene& scene) const {
    if (contains(unasked, scene.task.subject.tensor->name)) return scene.gives_up();
    for (const auto& [flaw, tensor, needs_view] : flaws) {
      if (!scene.is_on(tensor) || (needs_view && !scene.has(Verb::view))) continue;
      if (flaw == Flaw::keeps) scene.releases = false;
      if (flaw == Flaw::grows) scene.heap_blocks = [](auto turns) { return turns; };
      if (flaw == Flaw::touches) scene.breaks(Clause::touched_after_release, 0);
      if (flaw == Flaw::ignores_flag) scene.breaks(Clause::read_only_ignored, 0);
    }
  }
};

class GateProperty : public testing::TestWithParam<int> {
 protected:
  GateProperty() : random_(GetParam()), strict_(one_in(3)) {
    Release earlier;
    while (!one_in(2)) earlier.flaws.push_back(any_flaw());
    update_baseline(baseline_, earlier.run());
    release_ = earlier;
    if (one_in(3)) release_.flaws.push_back(any_flaw());
    if (one_in(4) && !earlier.flaws.empty()) release_.flaws.erase(release_.flaws.begin());
    if (one_in(4))
      release_ = less_checked(release_, static_cast<int>(random_() % ways_to_check_less));
  }

  static constexpr int ways_to_check_less = 6;

  static Release less_checked(Release release, int way) {
    if (way == 0) release.name = "renamed";
    if (way == 1) release.unasked.emplace_back("matrix");
    if (way == 2) release.has_views = false;
    if (way == 3) release.has_heap_meter = false;
    if (way == 4) release.iterations = 100;
    if (way == 5) release.is_interrupted = true;
    return release;
  }

  bool one_in(unsigned number) { return random_() % number == 0; }

  PlantedFlaw any_flaw() {
    return {static_cast<Flaw>(random_() % 4), Strings{"vector", "matrix", "bytes"}[random_() % 3],
            one_in(2)};
  }

  lifetime::Run gated(lifetime::Run run) const {
    run.strict = strict_;
    apply_baseline(baseline_, run);
    return run;
  }

  bool passes(const Release& release) const {
    return outcome_of(gated(release.run())).status == ExitStatus::passed;
  }

  std::mt19937 random_;
  bool strict_;
  Baseline baseline_;
  Release release_;
};

bool says(const std::ostringstream& stream, std::string_view words) {
  return stream.view().find(words) != std::string_view::npos;
}

TEST_P(GateProperty, EveryFormatHasTheSameVerdict) {
  const std::array saved{SavedRun{"", gated(release_.run())}};
  const Outcome outcome = outcome_of(saved[0].run);
  const bool has_passed = outcome.status == ExitStatus::passed;
  EXPECT_EQ(outcome.verdict.starts_with("passed"), has_passed);
  std::ostringstream json;
  std::ostringstream junit;
  std::ostringstream markdown;
  std::ostringstream html;
  std::ostringstream annotations;
  write_json(json, saved[0].run);
  write_junit(junit, saved);
  write_markdown(markdown, saved);
  write_html(html, saved, LIFETIME_CHECK_SOURCES "/reports/html");
  write_annotations(annotations, saved[0].run);
  EXPECT_EQ(nlohmann::json::parse(json.str())["verdict"], outcome.verdict);
  EXPECT_EQ(says(junit, "<failure") || says(junit, "<error"), !has_passed);
  EXPECT_TRUE(says(markdown, "## lifetime-check " + outcome.verdict));
  EXPECT_TRUE(says(html, outcome.verdict));
  EXPECT_EQ(says(annotations, "::error"), !has_passed);
}

TEST_P(GateProperty, MergedShardsEqualTheWhole) {
  release_.is_interrupted = false;
  std::vector<SavedRun> shards;
  const int count = 2 + GetParam() % 3;
  for (int index = count; index > 0; --index) shards.push_back({"", release_.run({index, count})});
  const lifetime::Run merged = gated(merge_shards(shards));
  const lifetime::Run whole = gated(release_.run());
  EXPECT_EQ(keys_of(merged), keys_of(whole));
  EXPECT_EQ(outcome_of(merged).verdict, outcome_of(whole).verdict);
}

TEST_P(GateProperty, AFaultMoreNeverTurnsAFailureIntoAPass) {
  // A stale entry fails a strict run, and is rightly mended by the return of its fault.
  strict_ = false;
  Release worse = release_;
  worse.flaws.push_back(any_flaw());
  EXPECT_LE(passes(worse), passes(release_));
}

TEST_P(GateProperty, CheckingLessNeverPasses) {
  const int way = GetParam() % ways_to_check_less;
  EXPECT_FALSE(passes(less_checked(release_, way))) << way;
}

TEST_P(GateProperty, AnUpdateAcceptsItsRun) {
  release_.is_interrupted = false;
  update_baseline(baseline_, release_.run());
  EXPECT_TRUE(passes(release_));
}

INSTANTIATE_TEST_SUITE_P(Seeds, GateProperty, testing::Range(1, 61));

}  // namespace
}  // namespace lifetime
