#include "harness/hosts/python/python_snapshots.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "harness/run/wire/channel.hpp"

namespace lifetime::python {
namespace {

/// It drives the library that pytest loads, and reads the journal that a suite's judge would.
class PythonSnapshots : public Snapshots {
 public:
  explicit PythonSnapshots(Object bridge)
      : bridge_(std::move(bridge)),
        file_(static_cast<int>(syscall(SYS_memfd_create, "lifetime-check", MFD_CLOEXEC))) {
    if (!file_) throw CannotCheck("no file can be opened");
    const Object number(Py_BuildValue("i", file_.number()));
    started_ = bridge_.attribute("start_snapshots")(number.get());
    if (!started_) throw CannotCheck(take_exception().words);
    meters_ = started_.attribute("meters");
    begin_ = started_.attribute("begin_period");
    end_ = started_.attribute("end_period");
  }

  TestToken begin_period(bool closely) override {
    return expect(begin_(boolean(closely).get())).integer();
  }

  PeriodEnd end_period() override { return static_cast<PeriodEnd>(expect(end_()).integer()); }

  void suspect_anew() override { expect(meters_.attribute("suspect_anew")()); }

  void count_all() override { expect(meters_.attribute("count_all")()); }

  std::vector<SuiteEntry> take() override {
    if (expect(meters_.attribute("wants_last_snapshot")()).is_true())
      expect(started_.attribute("take_snapshot")());
    std::vector<SuiteEntry> entries;
    for (const std::string& line : split(new_lines(), '\n')) {
      if (line.empty()) continue;
      for (auto& [tokens, sighting] : entries.emplace_back(decode_suite_entry(line)).sightings) {
        const Object words = string_of(sighting.object);
        if (words)
          sighting.object = expect(bridge_.attribute("with_file_names")(words.get())).string();
        PyErr_Clear();
      }
    }
    return entries;
  }

 private:
  std::string new_lines() {
    const off_t end = lseek(file_.number(), 0, SEEK_END);
    std::string lines(std::max<off_t>(end - read_, 0), '\0');
    if (pread(file_.number(), lines.data(), lines.size(), read_) != std::ssize(lines))
      throw CannotCheck("a call has closed the file in which findings are kept");
    read_ = end;
    return lines;
  }

  Object bridge_;
  Descriptor file_;
  off_t read_ = 0;
  Object started_;
  Object meters_;
  Object begin_;
  Object end_;
};

}  // namespace

std::unique_ptr<Snapshots> start_snapshots(const Object& bridge) {
  return std::make_unique<PythonSnapshots>(bridge);
}

}  // namespace lifetime::python
