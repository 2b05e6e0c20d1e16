#include "agent/environment/software.h"
#include "agent/system/file_access.h"
#include "agent/system/variables.h"
#include "common/core/text.h"
#include "common/platform/files.h"

namespace meshci::agent {
namespace {

using platform::Path;

std::string value_in(const std::map<std::string, std::string>& values, const std::string& name) {
  return value_of(values, name).value_or("");
}

std::string torch_build(const Interpreter& python) {
  for (const Path& folder : python.search_path) {
    if (const std::string text = head_of(folder / "torch/version.py", 4096); !text.empty()) return cuda_of_torch(text);
  }
  return "";
}

// The names of NVIDIA's wheels end in CUDA's major version (nvidia-nccl-cu12), but from CUDA 13 on only some do. Two
// major versions can be installed side by side.
std::string from_wheel(const Packages& packages, const std::string& name, const std::string& major) {
  if (!major.empty()) {
    const std::string suffixed = value_in(packages, name + "-cu" + major);
    return suffixed.empty() ? value_in(packages, name) : suffixed;
  }
  std::string newest;
  for (const auto& [package, version] : packages) {
    if (package.starts_with(name + "-cu")) newest = version;
  }
  return packages.contains(name) ? packages.at(name) : newest;
}

// conda keeps one file, NAME-VERSION-BUILD.json, for each installed package.
std::string from_conda(const std::vector<Path>& records, const std::string& name) {
  for (const Path& record : records) {
    const std::string file = record.filename();
    if (!file.starts_with(name + "-") || !file.ends_with(".json")) continue;
    const auto parts = split(std::string_view(file).substr(name.size() + 1), '-');
    if (parts.size() == 2) return plain_version(parts[0]);
  }
  return "";
}

std::string system_cuda(const Variables& variables) {
  const auto toolkit = [](const std::string& home) {
    return home.empty() ? "" : cuda_of_toolkit(head_of(Path(home) / "version.json", 16 << 10));
  };
  std::string version = toolkit(value_in(variables, "CUDA_HOME"));
  if (version.empty()) version = toolkit(value_in(variables, "CUDA_PATH"));
  if (version.empty()) version = plain_version(value_in(variables, "CUDA_VERSION"));
  return version.empty() ? toolkit("/usr/local/cuda") : version;
}

// The library is preferred to NCCL_VERSION, which stays the same when NCCL is upgraded inside an image.
std::string system_nccl(const Variables& variables) {
  const std::string folders = value_in(variables, "LD_LIBRARY_PATH") +
                              ":/usr/local/cuda/lib64:/usr/local/lib:/usr/lib/x86_64-linux-gnu"
                              ":/usr/lib/aarch64-linux-gnu:/usr/lib64";
  for (const std::string_view folder : split(folders, ':')) {
    if (!folder.starts_with('/')) continue;
    std::error_code ignored;
    const std::string file = std::filesystem::canonical(Path(folder) / "libnccl.so.2", ignored).filename();
    if (file.starts_with("libnccl.so.2.")) return plain_version(file.substr(file.find('2')));
  }
  return plain_version(value_in(variables, "NCCL_VERSION"));
}

}  // namespace

CudaVersions cuda_versions(const Interpreter& python, const Packages& packages, const Variables& variables) {
  const std::string built_for = torch_build(python);
  const std::string major = built_for.substr(0, built_for.find('.'));
  const auto conda = python.prefix.empty() ? std::vector<Path>() : platform::entries_of(python.prefix / "conda-meta");

  CudaVersions found{from_wheel(packages, "nvidia-cuda-runtime", major), from_wheel(packages, "nvidia-nccl", major)};
  if (!found.cuda.starts_with(major)) found.cuda.clear();
  if (found.cuda.empty()) found.cuda = from_conda(conda, "cuda-cudart");
  if (found.cuda.empty()) found.cuda = from_conda(conda, "cudatoolkit");
  if (found.cuda.empty()) {
    found.cuda = system_cuda(variables);
    // A PyTorch that was built for another CUDA brings its own.
    if (!built_for.empty() && !(found.cuda + ".").starts_with(built_for + ".")) found.cuda = built_for;
  }
  if (found.nccl.empty()) found.nccl = from_conda(conda, "nccl");
  if (found.nccl.empty()) found.nccl = system_nccl(variables);
  return found;
}

}  // namespace meshci::agent
