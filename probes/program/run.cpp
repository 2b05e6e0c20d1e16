#include "probes/program/run.h"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "probes/checks/process.h"
#include "probes/checks/verdict.h"
#include "probes/program/tasks.h"

namespace meshci::probes {
namespace {

void require_one_backend(const TcpStore& store, std::string_view backend_name) {
  const std::vector<std::string> chosen = store.exchange(std::string(backend_name));
  if (std::ranges::count(chosen, backend_name) == std::ssize(chosen)) return;
  throw std::runtime_error(
      fmt::format("no CUDA device is in use on rank {}, but other ranks use theirs; --backend cuda says why",
                  std::ranges::find(chosen, "cpu") - chosen.begin()));
}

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

}  // namespace

int run_program(int argc, const char* const* argv, const std::function<int(const Arguments&, const Launch&)>& run) {
  try {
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
    return run(arguments, std::get<Launch>(launch));
  } catch (const std::exception& error) {
    give_up(error.what());
  }
}

int run_probe(const Arguments& arguments, const Launch& launch, std::string_view backend_name,
              const std::function<std::unique_ptr<Backend>(const TcpStore&)>& open_backend) {
  const TcpStore store(launch, arguments.timeouts);
  // Files are read only after the ranks have connected, since rank 0 may have written one just before.
  const auto task = prepare_task(arguments, store.size());
  if (const auto* bad = std::get_if<BadInput>(&task)) return reject(*bad);

  const auto backend = store.starting([&] {
    require_one_backend(store, backend_name);
    auto opened = open_backend(store);
    store.exchange("");  // From here on, no rank waits for another's libraries.
    return opened;
  });
  try {
    Report report = std::get<Task>(task)(*backend);
    const DeviceTraits& traits = backend->traits();
    warn_of_shared_gpus(traits.ranks_sharing_a_gpu, report);
    if (!traits.libraries.empty()) report.details.push_back({"libraries", traits.libraries});
    backend->synchronize();
    // The other ranks wait for the verdict, so none can exit before this is printed.
    if (store.rank() == 0) print_report(arguments, *backend, report);
    return share_verdict(store, report.passed()) ? kPassed : kFailed;
  } catch (const std::exception& error) {
    give_up(error.what());  // Here, before the back end tries to close its links.
  }
}

}  // namespace meshci::probes
