#include "harness/run/explore/shrinker.hpp"

#include <gtest/gtest.h>

#include "harness/run/explore/simplification.hpp"
#include "tests/unit/scripted_executor.hpp"

namespace lifetime {
namespace {

class Shrinking : public testing::Test {
 protected:
  /// "STEPS on TENSOR", or nothing.
  std::string shrunk(const std::function<void(Scene&)>& script, bool changes_tensors = true) const {
    const Bench bench;
    const Tensor tensor = parse_tensor("int16[5,17,3]");
    const Strings steps{
        "a = import", "b = import other-shape", "v = view a", "w = view v",
        "collect",    "e = export w",           "drop a",     "drop b with-exception"};
    const Task task{
        {&bench.target, 0, 0, std::make_shared<Lifecycle>(parse_steps(steps)), &tensor}};
    ScriptedExecutor executor(script);
    Shrinker shrinker(executor, changes_tensors);
    const auto smallest = shrinker.shrink(task, violation_of({Clause::deleter_not_called}));
    if (!smallest) return "";
    const Case& subject = smallest->task.subject;
    return text("{} on {}", join(step_texts(with_tidy_names(*subject.lifecycle)), "; "),
                describe(*subject.tensor));
  }
};

TEST_F(Shrinking, LeavesOnlyTheStepsThatTheFaultNeeds) {
  EXPECT_EQ(shrunk([](Scene& scene) { scene.releases = false; }),
            "t = import; drop t on float32[4]");
  EXPECT_EQ(shrunk([](Scene& scene) { scene.releases = !scene.has(Verb::export_tensor); }),
            "t = import; e = export t; drop e; drop t on float32[4]");
}

TEST_F(Shrinking, LeavesOnlyTheTraitsThatTheFaultNeeds) {
  EXPECT_EQ(
      shrunk([](Scene& scene) { scene.releases = scene.task.subject.tensor->shape.size() < 3; }),
      "t = import; drop t on float32[2,2,2]");
  EXPECT_EQ(shrunk([](Scene& scene) { scene.releases = false; }, false),
            "t = import; drop t on int16[5,17,3]");
}

TEST_F(Shrinking, DoesNotSlipIntoAnotherFault) {
  const auto script = [](Scene& scene) {
    scene.releases = !scene.has(Verb::view);
    if (scene.releases) scene.breaks(Clause::exited);
  };
  EXPECT_EQ(shrunk(script), "t = import; v = view t; drop v; drop t on float32[4]");
}

TEST_F(Shrinking, GivesNothingForAFaultThatDoesNotRepeat) {
  EXPECT_EQ(shrunk([](Scene&) {}), "");
}

}  // namespace
}  // namespace lifetime
