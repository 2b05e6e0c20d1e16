#include <unistd.h>

#include <cerrno>
#include <sstream>

#include <fmt/core.h>

#include "common/core/text.h"
#include "common/platform/files.h"
#include "scheduler/executors/batch_job.h"

namespace meshci::executors {

std::optional<Claim> read_claim(const AttemptDir& dir) {
  platform::revalidate_folder(dir.path);
  std::error_code error;
  std::istringstream target(std::filesystem::read_symlink(dir.claim(), error).string());
  if (error) return std::nullopt;
  std::int64_t job_id = 0;
  std::int64_t microseconds = 0;
  if (!(target >> job_id)) return Claim{};
  target >> microseconds;
  return Claim{job_id, Time(Time::duration(microseconds))};
}

void claim_for_driver(const AttemptDir& dir) {
  std::filesystem::create_directories(dir.path);
  if (::symlink("withdrawn", dir.claim().c_str()) != 0 && errno != EEXIST) {
    platform::throw_errno("make " + dir.claim().string());
  }
}

std::string claiming_lines(const AttemptDir& dir, const Engine& engine) {
  // The link is read back, and ln's status ignored, since NFS can report a failure for a call that worked.
  return fmt::format(R"sh(meshci_claim="${2} $(date +%s%6N) $$"
[ -L {0} ] || ln -sT -- "$meshci_claim" {0}
if [ "$(readlink -- {0})" != "$meshci_claim" ]; then
  echo "{1} job ${2} does not have the claim on this attempt, and ends"
  exit 0
fi
)sh",
                     shell_word(dir.claim()), engine.title, engine.job_id_variable);
}

}  // namespace meshci::executors
