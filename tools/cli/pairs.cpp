#include "tools/cli/pairs.hpp"

#include "tools/cli/targets.hpp"

namespace lifetime {
namespace {

constexpr const char* pair_kind = "pair";

void check_pairable(const std::vector<Launch>& singles) {
  if (singles.size() < 2)
    throw InputError("--pairs needs two targets or more, as in --pairs numpy torch");
  for (const Launch& launch : singles) {
    if (launch.host != HostKind::python || launch.target_words.front() == "function") {
      throw InputError(
          text("--pairs takes Python adapters and modules; check {} without it", launch.spec));
    }
    if (launch.command != singles.front().command) {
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
  pair.threads = producer.threads.value_or(true) && consumer.threads.value_or(true);
  pair.target_words = {pair_kind};
  replay_without_adapter(pair);
  for (const Launch* side : {&producer, &consumer}) {
    pair.target_words.push_back(side->name);
    std::ranges::copy(side->target_words, std::back_inserter(pair.target_words));
    if (is_adapter_file(producer.spec) || is_adapter_file(consumer.spec))
      pair.replay_arguments.insert(pair.replay_arguments.end(), {"--adapter", side->spec});
  }
  return pair;
}

}  // namespace

bool is_pair_launch(const Launch& launch) {
  return launch.host == HostKind::python && launch.target_words.front() == pair_kind;
}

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
