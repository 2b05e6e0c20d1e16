#include "probes/program/cuda_program.h"

#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>

#include "common/core/text.h"
#include "common/platform/process.h"

namespace meshci::probes {
namespace {

using Words = std::vector<std::string>;

// Returns a path by which this process, its children and the program that it becomes can all open the bytes. It needs
// no folder that is writable and allows programs.
std::string file_in_memory(const std::string& name, std::string_view bytes) {
  // These stay open for as long as the process lives.
  static std::vector<platform::Descriptor> files;
  const platform::Descriptor& file = files.emplace_back(::memfd_create(name.c_str(), 0));
  if (!file || !platform::write_at(file, 0, bytes)) platform::throw_errno("make a file in memory");
  return std::filesystem::canonical("/proc/self/fd") / std::to_string(file.get());
}

// All of glibc is loaded first, so that the system's libraries find these parts by name and not the system's own.
Words under_own_glibc(const std::string& program) {
  std::string loader;
  std::string libraries;
  for (const auto& [path, bytes] : embedded::glibc()) {
    const std::string name = platform::Path(path).filename();
    const std::string file = file_in_memory(name, bytes);
    if (name.starts_with("ld-")) {
      loader = file;
    } else {
      libraries.append(file).append(" ");
    }
  }
  return {loader, "--preload", libraries, program};
}

platform::Captured ask_version(Words command, std::chrono::milliseconds limit) {
  command.emplace_back("--version");
  return platform::capture({.argv = std::move(command)}, std::chrono::ceil<std::chrono::seconds>(limit));
}

}  // namespace

void become_cuda_program(const Words& arguments, std::chrono::milliseconds limit) {
  const std::string program = platform::program_dir() / "meshci-probe-cuda";
  if (!platform::is_present(program)) {
    throw std::runtime_error("this build has no CUDA back end, which needs nvcc, cuBLAS and NCCL: there is no " +
                             program + "; --backend cpu, or a cluster's probe_backend: cpu, runs the check on the CPU");
  }
  // The system's glibc comes first. If it is the newer one, then NCCL's plug-ins and libibverbs may need it.
  Words command{program};
  platform::Captured version = ask_version(command, limit);
  if (!version.ok() && !embedded::glibc().empty()) version = ask_version(command = under_own_glibc(program), limit);
  if (!version.ok()) throw std::runtime_error(program + " does not start: " + std::string(trimmed(version.errors)));
  if (const std::string said(trimmed(version.output)); said != "meshci-probe " MESHCI_VERSION) {
    throw std::runtime_error("no CUDA back end of this version: " + program + " is " + said);
  }

  command.insert(command.end(), arguments.begin(), arguments.end());
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  ::execv(argv[0], argv.data());
  platform::throw_errno("start " + program);
}

}  // namespace meshci::probes
