// meshci-probe is static, so that it starts anywhere. It has the CPU back end, and starts another program for CUDA.
#include <nss.h>

#include "common/core/text.h"
#include "common/platform/process.h"
#include "probes/checks/process.h"
#include "probes/cpu/cpu_backend.h"
#include "probes/program/cuda_program.h"
#include "probes/program/nvidia_gpus.h"
#include "probes/program/run.h"

namespace meshci::probes {
namespace {

bool wants_cuda(const Arguments& arguments) {
  // These compute nothing on a device, so they should not wait for a GPU or fail for lack of one.
  if (arguments.probe == "ep-parity" && (arguments.write_inputs || arguments.candidate)) return false;
  if (arguments.backend == BackendChoice::automatic) return has_nvidia_gpu();
  return arguments.backend == BackendChoice::cuda;
}

// A static program crashes in the system's modules for names, so it keeps to the two that it has built in. The system's
// own program answers for the rest, such as LDAP's and Slurm's.
Launch with_resolvable_host(Launch launch) {
  __nss_configure_lookup("hosts", "files dns");
  if (launch.world_size == 1 || !addresses_of(launch.store_host).empty()) return launch;
  const auto listing = platform::output_of({"getent", "--", "ahosts", launch.store_host}, std::chrono::seconds(30));
  if (const auto words = words_in(listing.value_or("")); !words.empty()) launch.store_host = words.front();
  return launch;
}

}  // namespace
}  // namespace meshci::probes

int main(int argc, char** argv) {
  using namespace meshci::probes;
  return run_program(argc, argv, [&](const Arguments& arguments, const Launch& launch) {
    if (wants_cuda(arguments)) become_cuda_program({argv + 1, argv + argc}, arguments.timeouts.start);
    return run_probe(arguments, with_resolvable_host(launch), "cpu", make_cpu_backend);
  });
}
