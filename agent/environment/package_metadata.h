#pragma once

// Parses the files in which installers record what they installed. Each function returns "" for bad input.

#include <string>
#include <string_view>

namespace meshci::agent {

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
