#pragma once

#include <deque>

#include "harness/hosts/paths/path.hpp"
#include "harness/meters/free_watch.hpp"
#include "harness/model/clause.hpp"

namespace lifetime {

/// Remembers what an export was when it was made.
class ExportWatch {
 public:
  ExportWatch(const Export& exported, Layout layout);

  const Layout& layout() const { return layout_; }

  /// Follows a managed export to where it points now. False if it refuses to be used.
  bool follow();

  /// How the export of that name differs now, if it does.
  ViolationDetail change(const std::string& name) const;

 private:
  const Export& exported_;
  Layout layout_;
  std::optional<std::vector<std::byte>> values_;
  std::deque<FreeWatch> watches_;
};

}  // namespace lifetime
