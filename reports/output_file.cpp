#include "reports/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstring>
#include <fstream>

#include "harness/model/errors.hpp"
#include "harness/model/text.hpp"
#include "harness/run/wire/channel.hpp"

namespace lifetime {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& file, int error) {
  const char* mend = error == ENOENT   ? "create its folder, or choose another path"
                     : error == ENOSPC ? "make room, or choose another path"
                                       : "choose another path";
  throw InputError(text("cannot write {}: {}; {}", file.string(), std::strerror(error), mend));
}

bool is_stream(const fs::path& file) {
  std::error_code missing;
  return is_other(status(file, missing));
}

/// A file beside the destination, removed unless it takes the destination's place.
class Draft {
 public:
  explicit Draft(const fs::path& named) : named_(named), destination_(behind_links(named)) {
    struct stat existing{};
    const bool exists = stat(destination_.c_str(), &existing) == 0;
    if (!exists && errno != ENOENT) fail(named, errno);
    if (!destination_.has_filename() || (exists && S_ISDIR(existing.st_mode))) fail(named, EISDIR);
    if (exists && access(destination_.c_str(), W_OK) != 0) fail(named, errno);
    path_ = destination_.parent_path() / ".lifetime-check-XXXXXX";
    descriptor_ = Descriptor(mkostemp(path_.data(), O_CLOEXEC));
    if (!descriptor_) fail(named, errno);
    const mode_t mask = umask(0);
    umask(mask);
    fchmod(descriptor_.number(), exists ? existing.st_mode & 0777 : 0666 & ~mask);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { unlink(path_.c_str()); }

  const std::string& path() const { return path_; }

  void publish() {
    if (fsync(descriptor_.number()) != 0 || rename(path_.c_str(), destination_.c_str()) != 0) {
      fail(named_, errno);
    }
  }

 private:
  fs::path named_;
  fs::path destination_;
  std::string path_;
  Descriptor descriptor_;
};

void write_to(const fs::path& actual, const fs::path& named,
              const std::function<void(std::ostream&)>& write) {
  std::ofstream stream(actual, std::ios::binary);
  write(stream);
  stream.close();
  if (!stream) fail(named, errno);
}

}  // namespace

fs::path behind_links(fs::path file) {
  constexpr int most_links = 40;
  std::error_code ignored;
  for (int i = 0; i < most_links && is_symlink(file, ignored); ++i) {
    file = file.parent_path() / read_symlink(file, ignored);
  }
  return file;
}

void check_writable(const fs::path& file) {
  if (!is_stream(file)) {
    const Draft trial(file);
  } else if (access(file.c_str(), W_OK) != 0) {
    fail(file, errno);
  }
}

void replace_file(const fs::path& file, const std::function<void(std::ostream&)>& write) {
  if (is_stream(file)) {
    write_to(file, file, write);
    return;
  }
  Draft draft(file);
  write_to(draft.path(), file, write);
  draft.publish();
}

}  // namespace lifetime
