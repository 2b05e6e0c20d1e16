#include "server/operations/node_checks.h"

#include <gtest/gtest.h>

#include "common/core/text.h"

namespace meshci::operations {
namespace {

TEST(NodeChecks, JudgesTheNodeThatOffersLeast) {
  struct Case {
    const char* name;
    const char* output;
    const char* check;
    CheckStatus want;
  };
  using enum CheckStatus;
  const Case cases[] = {
      {"whole nodes", "usable CPUs: 224\nall CPUs: 224", "cpus", passed},
      {"one is bound to a core", "usable CPUs: 224\nusable CPUs: 2\nall CPUs: 224", "cpus", failed},
      {"small machines", "usable CPUs: 2\nall CPUs: 2", "cpus", warning},
      {"no figure", "usable CPUs: ", "cpus", warning},
      {"no limit", "locked KiB: unlimited\nRDMA devices: 8", "locked memory", passed},
      {"one has systemd's", "locked KiB: unlimited\nlocked KiB: 8192\nRDMA devices: 8", "locked memory", failed},
      {"no InfiniBand", "locked KiB: 64\nRDMA devices: 0", "locked memory", warning},
  };
  for (const Case& c : cases) {
    NodeChecks nodes;
    for (const std::string_view line : split(c.output, '\n')) nodes.add(line);
    const Checkup checks = nodes.checks({.executor = ExecutorKind::slurm, .gpus_per_node = 8}, "");
    EXPECT_EQ(std::ranges::find(checks, c.check, &Check::name)->status, c.want) << c.name;
  }
}

}  // namespace
}  // namespace meshci::operations
