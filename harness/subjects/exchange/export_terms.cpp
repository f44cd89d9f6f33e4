#include "harness/subjects/exchange/export_terms.hpp"

#include "harness/meters/recorder.hpp"

namespace lifetime {

void check_terms(const Layout& layout, Manner manner, Sharing sharing) {
  const bool is_flagged = layout.is_copy.value_or(false);
  if (manner == Manner::copy && sharing == Sharing::shared) {
    note_broken(Clause::export_copy_aliases);
  } else if (is_flagged && sharing == Sharing::shared) {
    note_broken(Clause::flagged_copy_aliases);
  } else if (manner == Manner::copy && sharing == Sharing::separate && layout.is_copy == false) {
    note_broken(Clause::copy_not_flagged);
  }
  if (manner == Manner::no_copy && (is_flagged || sharing == Sharing::separate))
    note_broken(Clause::export_copied_unasked);
  if (manner == Manner::other_device && layout.on_cpu) note_broken(Clause::device_ignored);
  if (layout.lacks_strides) note_broken(Clause::strides_left_out);
}

}  // namespace lifetime
