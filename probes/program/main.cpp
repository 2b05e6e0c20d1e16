#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "probes/checks/process.h"
#include "probes/checks/verdict.h"
#include "probes/cpu/cpu_backend.h"
#include "probes/device/cuda_module.h"
#include "probes/program/tasks.h"

namespace meshci::probes {
namespace {

bool wants_cuda(BackendChoice choice, const TcpStore& store) {
  if (choice != BackendChoice::automatic) return choice == BackendChoice::cuda;
  // Even this can block, on a GPU that has failed.
  Watchdog watchdog(store.timeout(), [](const std::string& /*awaited*/) { return std::nullopt; }, give_up);
  if (!watchdog.watch("the CUDA driver", driver_reports_a_gpu)) return false;
  if (find_cuda_module()) return true;
  if (store.rank() == 0) print(stderr, "meshci-probe warning: this build cannot use the GPU, so it checks the CPU\n");
  return false;
}

std::unique_ptr<Backend> open_backend(BackendChoice choice, const TcpStore& store) {
  const std::vector<std::string> chosen = store.exchange(wants_cuda(choice, store) ? "cuda" : "cpu");
  const auto on_cpu = std::ranges::find(chosen, "cpu");
  if (on_cpu == chosen.end()) return open_cuda_backend(store, give_up);
  if (std::ranges::count(chosen, "cuda") == 0) return make_cpu_backend(store);
  throw std::runtime_error("no CUDA device is in use on rank " + std::to_string(on_cpu - chosen.begin()) +
                           ", but other ranks use theirs; --backend cuda says why");
}

// On a cluster this means that a node has lost a GPU.
void warn_of_shared_gpus(const Sizes& ranks, Report& report) {
  if (ranks.empty()) return;
  report.warnings.push_back(
      fmt::format("ranks {} share a GPU, so NCCL uses sockets, and neither NVLink nor InfiniBand is tested",
                  fmt::join(ranks, ", ")));
}

void print_report(const Arguments& arguments, const Backend& backend, const Report& report) {
  if (!arguments.json) {
    for (const Table& table : report.tables) print(stdout, table_text(table) + "\n");
  }
  for (const std::string& warning : report.warnings) {
    print(stderr, "meshci-probe " + arguments.probe + ": warning: " + warning + "\n");
  }
  print(report.passed() && !arguments.json ? stdout : stderr, verdict_line(arguments.probe, backend, report));
  if (arguments.json) print(stdout, report_json(arguments.probe, backend, report));
}

int reject(const BadInput& bad) {
  print(stderr, "meshci-probe: " + bad.message + "\n");
  return kBadInput;
}

int run_probe(const Arguments& arguments, const TcpStore& store) {
  // Files are read only after the ranks have connected, since rank 0 may have written one just before.
  const auto prepared = prepare_task(arguments, store.size());
  if (const auto* bad = std::get_if<BadInput>(&prepared)) return reject(*bad);
  const Task& task = std::get<Task>(prepared);

  const auto backend = open_backend(task.host_only ? BackendChoice::cpu : arguments.backend, store);
  try {
    Report report = task.run(*backend);
    warn_of_shared_gpus(backend->traits().ranks_sharing_a_gpu, report);
    backend->synchronize();
    // The other ranks wait for the verdict, so none can exit before this is printed.
    if (store.rank() == 0) print_report(arguments, *backend, report);
    return share_verdict(store, report.passed()) ? kPassed : kFailed;
  } catch (const std::exception& error) {
    give_up(error.what());  // Here, before the back end tries to close its links.
  }
}

int run(int argc, const char* const* argv) {
  const auto parsed = parse_arguments(argc, argv, variable);
  if (const auto* bad = std::get_if<BadInput>(&parsed)) return reject(*bad);
  if (const auto* answer = std::get_if<Answer>(&parsed)) {
    print(stdout, answer->text);
    return kPassed;
  }
  const auto& arguments = std::get<Arguments>(parsed);
  const auto launch = read_launch(variable);
  if (const auto* bad = std::get_if<BadInput>(&launch)) return reject(*bad);
  prepare_process(arguments.probe);
  return run_probe(arguments, TcpStore(std::get<Launch>(launch), arguments.timeout));
}

}  // namespace
}  // namespace meshci::probes

int main(int argc, char** argv) {
  try {
    return meshci::probes::run(argc, argv);
  } catch (const std::exception& error) {
    meshci::probes::give_up(error.what());
  }
}
