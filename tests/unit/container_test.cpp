#include "harness/run/executor/container.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <map>

namespace lifetime {
namespace {

constexpr std::int64_t gibibyte = std::int64_t{1} << 30;

class Container : public testing::Test {
 protected:
  ~Container() override { remove_all(root); }

  ContainerLimits limits_with(const std::map<std::string, std::string>& files) const {
    for (const auto& [name, contents] : files) {
      create_directories((root / name).parent_path());
      std::ofstream(root / name) << contents;
    }
    return container_limits(root);
  }

  std::filesystem::path root = testing::TempDir() + "container-" + std::to_string(getpid());
};

TEST_F(Container, HasTheTightestLimitsOfItsGroups) {
  const ContainerLimits limits =
      limits_with({{"proc/self/cgroup", "0::/jobs/one\n"},
                   {"sys/fs/cgroup/jobs/memory.max", "6442450944\n"},
                   {"sys/fs/cgroup/jobs/one/memory.max", "max\n"},
                   {"sys/fs/cgroup/jobs/one/cpu.max", "250000 100000\n"}});
  EXPECT_EQ(limits.workers(64, 2 * gibibyte), 2);
  EXPECT_EQ(limits.workers(64, gibibyte), 3);
}

TEST_F(Container, OfTheFirstVersionMayHaveItsGroupAtTheTop) {
  const ContainerLimits limits =
      limits_with({{"proc/self/cgroup", "5:memory:/docker/1f\n4:cpu,cpuacct:/docker/1f\n"},
                   {"sys/fs/cgroup/memory/memory.limit_in_bytes", "1073741824\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}});
  EXPECT_FALSE(limits.cores);
  EXPECT_LT(limits.memory_for_a_worker(2 * gibibyte), gibibyte);
  EXPECT_EQ(limits.workers(64, limits.memory_for_a_worker(2 * gibibyte)), 1);
}

TEST_F(Container, WithoutLimitsChangesNothing) {
  const ContainerLimits limits = limits_with({{"proc/vmstat", "pgfault 7\noom_kill 3\n"}});
  EXPECT_EQ(limits.memory_for_a_worker(2 * gibibyte), 2 * gibibyte);
  EXPECT_EQ(limits.workers(4, 2 * gibibyte), 4);
  EXPECT_EQ(kills_for_memory(root), 3);
}

}  // namespace
}  // namespace lifetime
