#include "harness/subjects/snapshots.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>

namespace lifetime {
namespace {

constexpr char in_the_engine = 0;

std::string library_beside_the_engine() {
  Dl_info engine{};
  dladdr(&in_the_engine, &engine);
  return std::filesystem::path(engine.dli_fname).replace_filename("liblifetime_check_snapshot.so");
}

}  // namespace

Snapshots::Snapshots(Host& host, bool with_twins)
    : host_(host),
      file_(static_cast<int>(syscall(SYS_memfd_create, "lifetime-check", MFD_CLOEXEC))) {
  if (!file_) throw CannotCheck("no file can be opened");
  // Twins report at any time.
  fcntl(file_.number(), F_SETFL, O_APPEND);
  const std::string library = library_beside_the_engine();
  if (access(library.c_str(), F_OK) != 0)
    throw CannotCheck("this build has no meters for it, which need x86-64");
  void* loaded = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!loaded) throw CannotCheck(dlerror());
  meters_ = static_cast<const WorkerMeters*>(dlsym(loaded, worker_meters_symbol));
  if (!host.start_snapshots(library, file_.number(), with_twins))
    meters_->start_without_python(file_.number(), &in_the_engine);
  throw_failure();
}

std::vector<SuiteEntry> Snapshots::take() {
  host_.prepare_snapshot();
  meters_->take_snapshot();
  throw_failure();
  std::vector<SuiteEntry> entries;
  for (const std::string& line : split(new_lines(), '\n')) {
    if (line.empty()) continue;
    for (auto& [tokens, sighting] : entries.emplace_back(decode_suite_entry(line)).sightings)
      sighting.object = host_.in_users_words(sighting.object);
  }
  return entries;
}

std::string Snapshots::new_lines() {
  const off_t end = lseek(file_.number(), 0, SEEK_END);
  std::string lines(std::max<off_t>(end - read_, 0), '\0');
  if (pread(file_.number(), lines.data(), lines.size(), read_) != std::ssize(lines))
    throw CannotCheck("a call has closed the file in which findings are kept");
  read_ = end;
  return lines;
}

void Snapshots::throw_failure() const {
  if (const char* words = meters_->failure()) throw CannotCheck(words);
}

}  // namespace lifetime
