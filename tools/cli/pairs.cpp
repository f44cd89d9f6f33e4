#include "tools/cli/pairs.hpp"

#include "tools/cli/installation.hpp"
#include "tools/cli/targets.hpp"

namespace lifetime {
namespace {

/// The command of a Python target is the interpreter, the worker and the engine, and then this.
constexpr std::ptrdiff_t first_target_word = 3;

void check_pairable(const std::vector<Launch>& singles) {
  if (singles.size() < 2)
    throw InputError("--pairs needs two targets or more, as in --pairs numpy torch");
  for (const Launch& launch : singles) {
    if (!is_python_launch(launch) || launch.command[first_target_word] == "function") {
      throw InputError(
          text("--pairs takes Python adapters and modules; check {} without it", launch.spec));
    }
    if (launch.command.front() != singles.front().command.front()) {
      throw InputError(
          text("--pairs needs one interpreter, and {} has another than {}; name one with --python",
               launch.spec, singles.front().spec));
    }
  }
}

Launch pair_of(const Launch& producer, const Launch& consumer) {
  Launch pair = producer;
  pair.spec = text("{}{}{}", producer.spec, pair_mark, consumer.spec);
  pair.name.clear();
  pair.command.resize(first_target_word);
  pair.command.emplace_back("pair");
  Strings& replay = pair.replay_arguments;
  if (const auto own = std::ranges::find(replay, "--adapter"); own != replay.end())
    replay.erase(own, own + 2);
  for (const Launch* side : {&producer, &consumer}) {
    pair.command.push_back(side->name);
    pair.command.insert(pair.command.end(), side->command.begin() + first_target_word,
                        side->command.end());
    if (is_adapter_file(producer.spec) || is_adapter_file(consumer.spec))
      replay.insert(replay.end(), {"--adapter", side->spec});
  }
  return pair;
}

}  // namespace

std::vector<Launch> pair_launches(const std::vector<Launch>& singles) {
  check_pairable(singles);
  std::vector<Launch> pairs;
  for (const Launch& producer : singles) {
    for (const Launch& consumer : singles) {
      if (&producer != &consumer) pairs.push_back(pair_of(producer, consumer));
    }
  }
  return pairs;
}

}  // namespace lifetime
