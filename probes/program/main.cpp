#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>

#include "probes/cpu/cpu_backend.h"
#include "probes/ep_parity.h"
#include "probes/program/arguments.h"
#include "probes/program/report.h"

namespace meshci::probes {
namespace {

constexpr int kPassed = 0;
constexpr int kFailed = 1;
constexpr int kBadInput = 2;
constexpr int kCouldNotRun = 3;

// Flushes, since a launcher may kill this rank as soon as another one exits.
void print(std::FILE* stream, const std::string& text) {
  std::fputs(text.c_str(), stream);
  std::fflush(stream);
}

std::string variable(const std::string& name) {
  const char* const value = std::getenv(name.c_str());
  return value ? value : "";
}

// Gloo can throw on a thread of its own, where nothing catches.
[[noreturn]] void exit_on_uncaught_exception() {
  try {
    if (const std::exception_ptr uncaught = std::current_exception()) std::rethrow_exception(uncaught);
  } catch (const std::exception& error) {
    print(stderr, could_not_run_line(error.what()));
    std::_Exit(kCouldNotRun);
  }
  std::abort();
}

void prepare_process() {
  std::set_terminate(exit_on_uncaught_exception);
  // A write to a dead peer must be an error that can be reported.
  std::signal(SIGPIPE, SIG_IGN);
  // Rank 0 holds two sockets for each peer, and the usual soft limit is 1024.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

std::unique_ptr<Backend> open_backend(const Arguments& arguments, const Launch& launch) {
  if (arguments.backend == BackendChoice::cuda) {
    throw std::runtime_error("this build has no CUDA back end; --backend cpu runs the check on the CPU");
  }
  return make_cpu_backend(launch, arguments.timeout);
}

int run_probe(const Arguments& arguments, const Launch& launch) {
  const std::unique_ptr<Backend> backend = open_backend(arguments, launch);
  const std::optional<Parity> parity = measure_ep_parity(*backend, arguments.ep_parity);
  const bool passed = parity && judge(*parity) == Verdict::passed;
  // The other ranks wait for the verdict, so none can exit before this is printed.
  if (parity) {
    print(passed && !arguments.json ? stdout : stderr, verdict_line(*backend, *parity));
    if (arguments.json) print(stdout, verdict_json(*backend, *parity));
  }
  return share_verdict(*backend, passed) ? kPassed : kFailed;
}

int reject(const BadInput& bad) {
  print(stderr, "meshci-probe: " + bad.message + "\n");
  return kBadInput;
}

int run(int argc, const char* const* argv) {
  const auto parsed = parse_arguments(argc, argv, variable);
  if (const auto* bad = std::get_if<BadInput>(&parsed)) return reject(*bad);
  if (const auto* answer = std::get_if<Answer>(&parsed)) {
    print(stdout, answer->text);
    return kPassed;
  }
  const auto launch = read_launch(variable);
  if (const auto* bad = std::get_if<BadInput>(&launch)) return reject(*bad);
  return run_probe(std::get<Arguments>(parsed), std::get<Launch>(launch));
}

}  // namespace
}  // namespace meshci::probes

int main(int argc, char** argv) {
  namespace probes = meshci::probes;
  probes::prepare_process();
  try {
    return probes::run(argc, argv);
  } catch (const std::exception& error) {
    probes::print(stderr, probes::could_not_run_line(error.what()));
    return probes::kCouldNotRun;
  }
}
