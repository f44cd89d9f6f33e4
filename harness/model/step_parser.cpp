#include "harness/model/step_parser.hpp"

#include <charconv>
#include <map>
#include <optional>
#include <sstream>

namespace lifetime {
namespace {

Strings words_of(const std::string& line) {
  std::istringstream stream(join(split(line, '='), " = "));
  Strings words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

void require(bool holds, const std::string& complaint) {
  if (!holds) throw InputError(complaint);
}

int allocation_number(std::string_view word) {
  int number = 0;
  const auto [end, error] = std::from_chars(word.begin() + word.find('-') + 1, word.end(), number);
  require(error == std::errc{} && end == word.end() && number > 0,
          text("'{}' names no allocation; count from 1, as in 'fail-3'", word));
  return number;
}

bool names_a_tensor(const std::string& word) {
  if (!contains(word, '[')) return word == other_shape || word == example;
  require(word.ends_with(']'), "write the tensor without spaces, as in 'int8[2,3]'");
  require(is_makeable(parse_tensor(word)),
          text("the tensor '{}' needs a known dtype, extents from 0 up, and {} at most", word,
               byte_size(largest_blob)));
  return true;
}

class Parser {
 public:
  void add(const std::string& line) {
    Strings words = words_of(line);
    std::string result;
    if (words.size() >= 2 && words[1] == "=") {
      result = words[0];
      words.erase(words.begin(), words.begin() + 2);
    }
    require(!words.empty(), "a step needs a verb, as in 't = import'");
    Step step{.verb = parse_name<Verb>(words[0], "verb")};
    const VerbInfo& grammar = info_of(step.verb);
    const bool makes_holder = grammar.holder_letter != 0;
    require(makes_holder || result.empty(),
            text("'{}' makes no holder; remove '{} ='", words[0], result));
    require(!makes_holder || !result.empty(),
            text("'{0}' makes a holder; name it, as in 't = {0}'", words[0]));
    std::size_t next = 1;
    if (grammar.takes_holder) {
      require(next < words.size(), text("'{0}' needs a holder, as in '{0} t'", words[0]));
      step.subject = live_holder(words[next++]);
    }
    if (next < words.size() && words.back().starts_with("fail-") && grammar.may_fail) {
      step.failing_allocation = allocation_number(words.back());
      words.pop_back();
    }
    if (next < words.size() && grammar.starts_a_tensor() && names_a_tensor(words[next]))
      step.tensor = words[next++];
    if (next < words.size()) read_last_word(step, grammar, words[next++]);
    if (next < words.size()) throw InputError(text("remove the extra word '{}'", words[next]));
    check_subject(step);
    follow_structure(step);
    follow_scopes(step);
    if (makes_holder) step.result = new_holder(result, step);
    if (step.verb == Verb::drop) live_.erase(lifecycle_.holders[step.subject].name);
    lifecycle_.steps.push_back(step);
  }

  Lifecycle finish() {
    require(!body_start_, "'repeat' needs an 'end' step");
    for (int holder = 0; holder < holder_count() && !exited_; ++holder) {
      if (is_live(holder)) lifecycle_.steps.push_back({.verb = Verb::drop, .subject = holder});
    }
    lifecycle_.steps.insert(lifecycle_.steps.end(), scope_starts_.size(), {.verb = Verb::leave});
    return lifecycle_;
  }

 private:
  int holder_count() const { return static_cast<int>(lifecycle_.holders.size()); }

  bool is_live(int holder) const {
    const auto found = live_.find(lifecycle_.holders[holder].name);
    return found != live_.end() && found->second == holder;
  }

  int live_holder(const std::string& name) const {
    require(live_.contains(name),
            text("no holder '{}' is alive here; make it first, and drop it once", name));
    return live_.at(name);
  }

  int new_holder(const std::string& name, const Step& step) {
    require(is_plain_name(name), text("name the holder '{}' with letters and digits", name));
    require(!live_.contains(name), text("'{}' is still alive; use another name", name));
    live_[name] = holder_count();
    const Holder parent = step.subject == no_holder ? Holder{} : lifecycle_.holders[step.subject];
    const MannerInfo* how = find_manner(step.verb, step.manner);
    lifecycle_.holders.push_back({name, step.verb == Verb::export_tensor,
                                  step.verb == Verb::import_blob || parent.is_lent,
                                  parent.reimports + (step.verb == Verb::reimport ? 1 : 0),
                                  step.subject == no_holder ? step.tensor : parent.tensor,
                                  parent.has_other_values || (how && how->has_other_values)});
    return live_[name];
  }

  static void read_last_word(Step& step, const VerbInfo& grammar, const std::string& word) {
    if (grammar.need == Need::call) {
      require(is_plain_name(word), text("name the call '{}' with letters and digits", word));
      step.call = word;
      return;
    }
    require(!grammar.manners.empty(), text("remove the extra word '{}'", word));
    Strings known;
    for (const MannerInfo& allowed : grammar.manners) known.push_back(name_of(allowed.manner));
    require(contains(known, word), text("'{}' cannot be done '{}'; {}", name_of(step.verb), word,
                                        suggestion(word, known)));
    step.manner = parse_name<Manner>(word, "option");
  }

  void check_subject(const Step& step) const {
    const bool on_export = step.subject != no_holder && lifecycle_.holders[step.subject].is_export;
    require(!on_export || step.verb == Verb::read || step.verb == Verb::drop,
            "an export can only be read or dropped; use the tensor that it came from");
    require(!on_export || step.manner != Manner::in_cycle,
            "no library collects a cycle through an export; drop a tensor 'in-cycle' instead");
    require(!exited_ || (on_export && step.verb == Verb::drop && step.manner == Manner::plain),
            "after 'exit', only a plain drop of an export can follow");
  }

  void follow_structure(const Step& step) {
    if (step.verb == Verb::repeat) {
      require(!has_verb(lifecycle_, Verb::repeat), "a lifecycle has one 'repeat' at most");
      body_start_ = holder_count();
    } else if (step.verb == Verb::end) {
      if (!body_start_) throw InputError("'end' needs a 'repeat' step before it");
      for (int holder = *body_start_; holder < holder_count(); ++holder) {
        require(!is_live(holder), text("drop '{}' before 'end'", lifecycle_.holders[holder].name));
      }
      body_start_.reset();
    } else if (step.verb == Verb::exit) {
      require(!body_start_, "'exit' cannot be repeated; move it after 'end'");
      exited_ = true;
    } else if (step.verb == Verb::drop && body_start_) {
      require(step.subject >= *body_start_, "a holder made before 'repeat' is dropped after 'end'");
    }
  }

  void follow_scopes(const Step& step) {
    const bool is_inside = !scope_starts_.empty();
    if (step.verb == Verb::scope) {
      require(!body_start_, "a scope cannot begin between 'repeat' and 'end'");
      scope_starts_.push_back(holder_count());
    } else if (step.verb == Verb::leave) {
      require(is_inside, "'leave' needs a 'scope' step before it");
      for (int holder = scope_starts_.back(); holder < holder_count(); ++holder) {
        const Holder& made = lifecycle_.holders[holder];
        require(made.is_export || !is_live(holder),
                text("drop '{0}' before 'leave', as in 'drop {0} to-scope'", made.name));
      }
      scope_starts_.pop_back();
    } else if (step.verb == Verb::repeat || step.verb == Verb::exit) {
      require(!is_inside, "'leave' the scope first");
    } else if (step.manner == Manner::unclosed || step.manner == Manner::to_scope) {
      require(!lifecycle_.holders[step.subject].is_export, "only a tensor can be dropped so");
      const bool has_scope = is_inside && step.subject >= scope_starts_.front();
      require(has_scope == (step.manner == Manner::to_scope),
              "a tensor that was made in a scope is dropped 'to-scope', and any other 'unclosed'");
    }
  }

  Lifecycle lifecycle_;
  /// For each open scope, the first holder that was made in it.
  std::vector<int> scope_starts_;
  std::map<std::string, int> live_;
  /// Between `repeat` and `end`: the first holder that belongs to the repeated steps.
  std::optional<int> body_start_;
  bool exited_ = false;
};

}  // namespace

Lifecycle parse_steps(const Strings& texts) {
  constexpr std::size_t most_steps = 1000;
  if (texts.size() > most_steps) {
    throw StepError(most_steps, text("a lifecycle has {} steps at most", most_steps));
  }
  Parser parser;
  std::size_t index = 0;
  try {
    for (; index < texts.size(); ++index) parser.add(texts[index]);
    index = texts.empty() ? 0 : texts.size() - 1;
    return parser.finish();
  } catch (const InputError& error) {
    throw StepError(index, text("step '{}': {}", texts[index], error.what()));
  }
}

}  // namespace lifetime
