#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "agent/environment/interpreter.h"
#include "agent/hook/hook_folder.h"
#include "common/core/environment.h"
#include "common/platform/files.h"
#include "common/platform/process.h"

namespace meshci::agent {

// Returns the current versions of the job's Python, packages, CUDA and NCCL. `pythons` are those that `command` has
// run, with the latest last. With none, it gives the system's CUDA and NCCL.
Environment find_software(const platform::Command& command, const std::vector<JobPython>& pythons,
                          const HookFolder& hook);

// packages.cpp
using Packages = std::map<std::string, std::string>;

// Lists the packages in the folders of a search path, by normalised name. Of two installs the first wins.
Packages packages_in(const std::vector<platform::Path>& search_path, const platform::Path& checkout);

// cuda_versions.cpp
struct CudaVersions {
  std::string cuda;  // Each is empty if it is not known.
  std::string nccl;
};

// Returns the versions that this Python's PyTorch would load, or else the system's. For a job without Python, pass an
// empty interpreter and no packages.
CudaVersions cuda_versions(const Interpreter& python, const Packages& packages, const Variables& variables);

// package_metadata.cpp: Parses the files in which installers record what they installed. Each function returns "" for
// bad input.

// Normalises a name as PyPI does: lower case, with one dash for each run of dashes, dots and underscores.
std::string normalised_name(std::string_view name);

// Returns the text if it is short and has only the characters of a version.
std::string plain_version(std::string_view text);

// Returns a field of METADATA or PKG-INFO.
std::string header_in(std::string_view metadata, std::string_view name);

// Returns the version to record, given the package's direct_url.json. A package that was installed from `checkout`, or
// in editable mode, gets a fixed word, since its version would differ every night.
std::string version_with_origin(const std::string& version, std::string_view direct_url, const std::string& checkout);

// Reads CUDA's version from torch/version.py. A build without CUDA gives "".
std::string cuda_of_torch(std::string_view version_py);

// Reads CUDA's version from the toolkit's version.json.
std::string cuda_of_toolkit(std::string_view version_json);

}  // namespace meshci::agent
