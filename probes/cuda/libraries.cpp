#include "probes/cuda/libraries.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "probes/checks/process.h"

namespace meshci::probes {
namespace {

using Texts = std::vector<std::string>;

// CUDA writes 12.4 as 12040.
constexpr int kPerMajor = 1000;
// A library needs a driver of its own major version, or a later one.
constexpr int kBlasMajors[] = {13, 12};

std::string joined(const Texts& texts, const char* separator) {
  std::string all;
  for (const std::string& text : texts) all.append(all.empty() ? "" : separator).append(text);
  return all;
}

Texts folders_in(const std::string& list) {
  Texts folders;
  std::istringstream text(list);
  for (std::string folder; std::getline(text, folder, ':');) {
    if (!folder.empty()) folders.push_back(folder);
  }
  return folders;
}

// Returns the folders in which to look, in order, as patterns. "" stands for wherever the loader looks. PyTorch's
// wheels prefer their own libraries to the system's, and most images have no others.
Texts folders_to_search() {
  const Texts programs = folders_in(variable("PATH"));
  Texts folders = folders_in(variable("LD_LIBRARY_PATH"));
  for (const std::string& bin : programs) folders.push_back(bin + "/../lib*/python3*/*-packages/nvidia/*/lib");
  folders.emplace_back("");
  for (const std::string& bin : programs) folders.insert(folders.end(), {bin + "/../lib", bin + "/../lib64"});
  for (const std::string& home : folders_in(variable("CUDA_HOME") + ":/usr/local/cuda")) {
    folders.push_back(home + "/lib64");
  }
  std::ranges::move(folders_in(MESHCI_CUDA_FOLDERS), std::back_inserter(folders));
  return folders;
}

Texts files_like(const std::string& pattern) {
  glob_t found{};
  const bool has_any = ::glob(pattern.c_str(), 0, nullptr, &found) == 0;
  Texts files = has_any ? Texts(found.gl_pathv, found.gl_pathv + found.gl_pathc) : Texts();
  ::globfree(&found);
  return files;
}

// Returns the first that loads. Otherwise it throws with the loader's reason for each.
Library load_first(const Texts& paths) {
  Texts reasons;
  for (const std::string& path : paths) {
    if (void* const handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) return {handle, path};
    reasons.emplace_back(dlerror());
  }
  throw std::runtime_error(joined(reasons, ", "));
}

Library load_any(const Texts& names) {
  Texts paths;
  for (const std::string& folder : folders_to_search()) {
    for (const std::string& name : names) {
      std::ranges::move(folder.empty() ? Texts{name} : files_like(std::filesystem::path(folder) / name),
                        std::back_inserter(paths));
    }
  }
  return load_first(paths);
}

std::string cuda_version_text(int version) {
  return std::to_string(version / kPerMajor) + "." + std::to_string(version % kPerMajor / 10);
}

// Returns the newest CUDA that the driver supports. Asking does not start the driver.
int driver_version() {
  int version = 0;
  reinterpret_cast<int (*)(int*)>(load_first({"libcuda.so.1"}).address_of("cuDriverGetVersion"))(&version);
  return version;
}

Texts blas_names(std::optional<int> driver) {
  Texts names;
  for (const int major : kBlasMajors) {
    if (!driver || *driver >= major * kPerMajor) names.push_back("libcublas.so." + std::to_string(major));
  }
  return names;
}

std::string version_of(const Blas& blas) {
  Texts parts;
  for (const libraryPropertyType part : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    int number = 0;
    blas.cublasGetProperty(part, &number);
    parts.push_back(std::to_string(number));
  }
  return "cuBLAS " + joined(parts, ".");
}

std::string version_of(const Nccl& nccl) {
  int version = 0;
  nccl.ncclGetVersion(&version);
  return "NCCL " + std::to_string(version / 10000) + "." + std::to_string(version / 100 % 100) + "." +
         std::to_string(version % 100);
}

Libraries load_libraries() {
  Texts lacks;
  const auto attempt = [&](const std::string& lack, auto load) -> std::optional<decltype(load())> {
    try {
      return load();
    } catch (const std::runtime_error& error) {
      lacks.push_back(lack + " (" + error.what() + ")");
      return std::nullopt;
    }
  };
  // These two are worded as PyTorch words them, so that one triage rule reads both.
  std::optional<int> driver = attempt("no CUDA device: Found no NVIDIA driver", driver_version);
  if (driver && *driver / kPerMajor < CUDART_VERSION / kPerMajor) {
    lacks.push_back("no CUDA device: the NVIDIA driver on your system is too old (it has CUDA " +
                    cuda_version_text(*driver) + ", and this program was built with " +
                    cuda_version_text(CUDART_VERSION) + "; a build with nvcc 12 runs on any driver from 525)");
    driver.reset();
  }
  const auto blas = attempt("no usable cuBLAS", [&] { return Blas{load_any(blas_names(driver))}; });
  const auto nccl = attempt("no usable NCCL", [] { return Nccl{load_any({"libnccl.so.2"})}; });

  Texts loaded;
  if (blas) loaded.push_back(version_of(*blas));
  if (nccl) loaded.push_back(version_of(*nccl));
  if (lacks.empty()) return {*blas, *nccl, joined(loaded, ", ")};
  if (!blas || !nccl) lacks.emplace_back("put what the job uses on LD_LIBRARY_PATH, or its Python on PATH");
  if (!loaded.empty()) lacks.push_back("it did load " + joined(loaded, ", "));
  throw std::runtime_error(joined(lacks, "; "));
}

}  // namespace

void* Library::address_of(const char* name) const {
  void* const address = dlsym(handle, name);
  if (address == nullptr) throw std::runtime_error(path + " is too old: it has no " + name);
  return address;
}

const Libraries& libraries() {
  static const Libraries loaded = load_libraries();
  return loaded;
}

}  // namespace meshci::probes
