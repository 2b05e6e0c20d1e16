#include <gtest/gtest.h>

#include "scheduler/executors/slurm_text.h"

namespace meshci::executors {
namespace {

TEST(MeaningIn, KeepsOnlyTheCauseOfWhatPyxisPrints) {
  using enum LineMeaning;
  const std::pair<const char*, LineMeaning> cases[] = {
      {"pyxis: child 759 failed with error code: 1", routine},
      {"pyxis: failed to import docker image: team/trainer", image_failure},
      {"pyxis: failed to create container filesystem for image: /no/such.sqsh", image_failure},
      {"pyxis: printing enroot log file:", routine},
      {"pyxis:     [ERROR] No such file or directory: /no/such.sqsh", wrong_image},
      {"pyxis:     [ERROR] URL https://r.example/v2/a returned error code: 401 Unauthorized", wrong_image},
      {"pyxis:     [ERROR] URL https://r.example/v2/a returned error code: 429 ", other},
      {"pyxis:     curl: (6) Could not resolve host: r.example", other},
      {"pyxis:     [INFO] Extracting squashfs filesystem...", routine},
      {"pyxis:     created 0 hardlinks", routine},
      {"pyxis:", routine},
      {"pyxis: --container-mounts: source path does not exist: /no/such", other},
      {"pyxis: couldn't create enroot start configuration script", routine},
      {"spank: required plugin spank_pyxis.so: task_init() failed with rc=-1", routine},
      {"Failed to invoke spank plugin stack", routine},
      {"TaskProlog failed status=256", other},
      {"*** STEP 7.0 ON node01 CANCELLED AT 2026-01-01T00:00:00 ***", termination},
  };
  for (const auto& [line, meaning] : cases) {
    EXPECT_EQ(meaning_in(std::string("slurmstepd-node01: error: ") + line), meaning) << line;
  }
}

}  // namespace
}  // namespace meshci::executors
