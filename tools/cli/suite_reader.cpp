#include "tools/cli/suite_reader.hpp"

#include "harness/judge/suite.hpp"
#include "harness/run/wire/channel.hpp"

namespace lifetime {
namespace {

/// The frames of the library that was entered, without those of the libraries that it called.
Stack own_part_of(Stack stack) {
  const auto library_of = [](const std::string& frame) {
    return frame.substr(0, frame.rfind('+'));
  };
  const std::string entered = stack.frames.empty() ? "" : library_of(stack.frames.back());
  std::erase_if(stack.frames,
                [&](const std::string& frame) { return library_of(frame) != entered; });
  return stack;
}

}  // namespace

void SuiteReader::name_places(std::vector<SuiteEntry>& entries) {
  std::vector<Stack*> stacks;
  for (SuiteEntry& entry : entries) {
    // Held memory is common, and names are dear.
    std::erase_if(entry.sightings, [](const SuiteEntry::Seen& seen) {
      return seen.tests.size() > 1 && seen.tests.size() < many_tests;
    });
    for (SuiteEntry::Seen& seen : entry.sightings) {
      for (Stack& stack : seen.sighting.stacks) stacks.push_back(&stack);
    }
  }
  const std::size_t count = stacks.size();
  std::vector<Stack> own_parts;
  own_parts.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    stacks.push_back(&own_parts.emplace_back(own_part_of(*stacks[i])));
  name_stacks(stacks, [&](const Strings& frames) {
    Strings unknown = frames;
    std::erase_if(unknown, [&](const std::string& frame) { return places_.contains(frame); });
    const std::vector<Place> found = locate_(unknown);
    for (std::size_t i = 0; i < found.size(); ++i) places_[unknown[i]] = found[i];
    std::vector<Place> places;
    places.reserve(frames.size());
    for (const std::string& frame : frames) places.push_back(places_[frame]);
    return places;
  });
  for (std::size_t i = 0; i < count; ++i) {
    if (own_parts[i].location.empty()) continue;
    stacks[i]->location = own_parts[i].location;
    stacks[i]->source = own_parts[i].source;
    stacks[i]->text = own_parts[i].text;
  }
}

void SuiteReader::take_in(SuiteEntry entry, std::set<std::size_t>& changed) {
  for (auto& [token, observation] : entry.tests) {
    const auto [place, is_new] = indices_.try_emplace(token, tests_.size());
    if (is_new) {
      tests_.emplace_back();
      tokens_.push_back(token);
    }
    TestObservation& known = tests_[place->second];
    observation.sightings = std::move(known.sightings);
    known = std::move(observation);
    if (known.is_seen) changed.insert(place->second);
  }
  for (auto& [tests, sighting] : entry.sightings) {
    scripts_.complete_or_clear(sighting);
    for (const TestToken token : tests) {
      // An earlier session of the same process may have made the block.
      const auto place = indices_.find(token);
      if (place == indices_.end()) continue;
      tests_[place->second].sightings.push_back(sighting);
      const bool is_early =
          sighting.provocation != Provocation::none && !tests_[place->second].is_seen;
      if (tests.size() == 1 && !is_early) changed.insert(place->second);
    }
  }
  for (const MeterState& meter : entry.meters) {
    MeterState* known = find_named(target_.meters, meter.name);
    if (!known) known = &target_.meters.emplace_back(meter);
    if (!meter.on) *known = meter;
  }
  for (const Reason& why : entry.blind_spots) add_once(target_.blind_spots, why);
  for (const std::string& module : entry.modules) add_once(target_.modules, module);
  twins_.add(entry.twins);
  is_interrupted_ = is_interrupted_ || entry.is_interrupted;
}

std::vector<TestToken> SuiteReader::read_on() {
  const Strings lines = read_whole_lines(journal_, offset_);
  std::vector<SuiteEntry> entries;
  entries.reserve(lines.size());
  for (const std::string& line : lines) entries.push_back(decode_suite_entry(line));
  name_places(entries);
  std::set<std::size_t> changed;
  for (SuiteEntry& entry : entries) take_in(std::move(entry), changed);
  std::vector<TestToken> tokens;
  tokens.reserve(changed.size());
  for (const std::size_t index : changed) tokens.push_back(tokens_[index]);
  return tokens;
}

void SuiteReader::note_silent_deaths() {
  std::map<std::int64_t, TestObservation*> last_tests;
  for (TestObservation& test : tests_) last_tests[test.process] = &test;
  const auto is_end = [](const Sighting& sighting) {
    return sighting.kind >= Sight::signalled && sighting.provocation == Provocation::none;
  };
  for (const auto& [process, test] : last_tests) {
    if (!test->is_seen && std::ranges::none_of(test->sightings, is_end))
      test->sightings.push_back({Sight::killed});
  }
}

Evidence SuiteReader::evidence_with(std::vector<TestObservation> tests) const {
  return {.frame = {.tool_version = LIFETIME_CHECK_VERSION, .targets = {target_}},
          .tests = std::move(tests)};
}

Evidence SuiteReader::evidence_of(const std::vector<TestToken>& tokens) const {
  std::vector<TestObservation> tests;
  tests.reserve(tokens.size());
  for (const TestToken token : tokens) tests.push_back(tests_[indices_.at(token)]);
  return evidence_with(std::move(tests));
}

Evidence SuiteReader::whole_evidence() const {
  Evidence evidence = evidence_with(tests_);
  std::set<std::string> called;
  for (const TestObservation& test : tests_) called.insert(test.calls.begin(), test.calls.end());
  if (twins_.twins > 0 || !twins_.functions.empty())
    evidence.frame.targets.front().depth = twins_.depth(called);
  return evidence;
}

}  // namespace lifetime
