#include <gtest/gtest.h>

#include "scheduler/executors/slurm_text.h"

namespace meshci::executors {
namespace {

std::string clusters_in(std::string_view listing) {
  std::string text;
  for (const Cluster& cluster : parse_partitions(listing)) {
    text += cluster.remote.partition + (cluster.is_default ? "* " : " ") + std::to_string(cluster.nodes) + "x" +
            std::to_string(cluster.gpus_per_node) + (cluster.tags.empty() ? "" : " #" + cluster.tags[0]) +
            (cluster.remote.gpu_type.empty() ? "" : " only " + cluster.remote.gpu_type) +
            (cluster.remote.gpu_request == GpuRequest::none ? " without GPUs" : "") + "; ";
  }
  return text;
}

TEST(Partitions, BecomeClusters) {
  const std::pair<const char*, const char*> cases[] = {
      {"ci*|up|4|gpu:8\nurgent|up|2|gpu:8\n", "ci* 4x8; urgent 2x8; "},
      {"cpu*|up|90|(null)\nold|down|9|gpu:4\nempty|up|0|(null)\nbig|up|32|shard:16,gpu:h100:8(S:0,1)\n",
       "big* 32x8 #h100; "},
      {"mixed|up|5|gpu:v100:4\nmixed|up|2|gpu:a100:8(S:0)\nmixed|up|1|gpu:a100:8(S:1)\nmixed|up|70|(null)\n",
       "mixed* 3x8 #a100 only a100; "},
      {"debug*|up|3|(null)\n", "debug* 3x1 without GPUs; "},
      {"sinfo: a wrapper's greeting\n", ""},
  };
  for (const auto& [listing, wanted] : cases) EXPECT_EQ(clusters_in(listing), wanted) << listing;
}

}  // namespace
}  // namespace meshci::executors
