#include "probes/checks/process.h"

#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <mutex>

#include "probes/checks/report.h"

namespace meshci::probes {
namespace {

std::string probe_name;

}  // namespace

void prepare_process(std::string_view probe) {
  probe_name = probe;
  // A write to a dead peer, in NCCL or its plug-ins, must be an error that can be reported.
  std::signal(SIGPIPE, SIG_IGN);
  // A rank holds sockets for each peer in each of its groups, and the usual soft limit is 1024.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

void give_up(const std::string& why) {
  // Two threads can fail at once, and only the first may print.
  static std::mutex first;
  first.lock();
  print(stderr, could_not_run_line(probe_name, why));
  std::_Exit(kCouldNotRun);
}

void print(std::FILE* stream, const std::string& text) {
  std::fputs(text.c_str(), stream);
  std::fflush(stream);
}

std::string variable(const std::string& name) {
  const char* const value = std::getenv(name.c_str());
  return value ? value : "";
}

}  // namespace meshci::probes
