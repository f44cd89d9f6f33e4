#pragma once

#include <map>
#include <tuple>

#include "harness/meters/loaded_module.hpp"
#include "harness/meters/snapshot/observed.hpp"
#include "harness/model/sighting.hpp"

namespace lifetime::snapshot {

struct PeriodSighting {
  /// Only what is held has several.
  std::vector<Period> periods;
  Sighting sighting;
};

/// What a snapshot is told of the periods.
struct Circumstances {
  /// For each period that has run checked code: its only native call, or 0.
  std::map<Period, std::uint32_t> native_periods;
  /// The first that the last snapshot has not seen.
  Period first_new = 1;
  /// One that has not ended, as at a crash. Counts are not compared then.
  Period running = nobodys;
  bool has_other_extensions = false;
  /// The libraries that the user's code only builds on are checked too.
  bool checks_dependencies = false;
  bool lists_what_is_held = false;
};

/// Adds up the sightings of one kind, place and period, and words what they point to.
class Sightings {
 public:
  explicit Sightings(Circumstances given);

  /// A new one has the origin's function and stack, under that title.
  Sighting& at_origin(Sight kind, Period period, std::uint32_t origin, const char* title);
  Sighting& in_call(Sight kind, Period period, std::uint32_t function);
  Sighting& of_type(Sight kind, Period period, Address type);
  /// For what no call was seen to do. Null if the period has run no checked code.
  Sighting* in_period(Sight kind, Period period, Address object);
  void add_held(Sight kind, const std::vector<Period>& periods, std::uint32_t origin,
                std::int64_t count, std::int64_t bytes);

  void add_stack(Sighting& sighting, const char* title, std::uint32_t origin) const;
  /// "LIBRARY+OFFSET"
  std::string frame_at(Address code) const;

  /// Whether the object or its type is of a library that is not checked.
  bool is_foreign(Address object) const;
  /// Whether the object is a part of the installed library that has the code. Such a library may
  /// add references to it for ever, which loses nothing and is not its user's to mend.
  bool is_dependencys_own(Address object, Address code) const;
  /// All but the interpreter, in order.
  std::vector<Range> other_modules() const;

  std::vector<PeriodSighting> take();

  const Circumstances circumstances;

 private:
  std::vector<LoadedModule> modules_;
  std::map<std::tuple<Period, Sight, int, Address>, Sighting> found_;
  std::vector<PeriodSighting> held_;
};

/// "the module decimal", "settings.TABLE (dict)", "an object of type list". Never its contents.
std::string describe_object(Address object, bool with_name);

}  // namespace lifetime::snapshot
