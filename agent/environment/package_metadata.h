#pragma once

// Takes apart the files in which installers say what they installed. Each function gives an empty text for bad input.

#include <string>
#include <string_view>

namespace meshci::agent {

// As PyPI compares names: lower case, with one dash for each run of dashes, dots and underscores.
std::string normalised_name(std::string_view name);

// The text, if it is short and has only the characters of a version.
std::string plain_version(std::string_view text);

// A field of METADATA or PKG-INFO.
std::string header_in(std::string_view metadata, std::string_view name);

// What a package is recorded as, given its direct_url.json. The version of one that follows `checkout` or any other
// source tree would differ every night, and so is left out.
std::string version_with_origin(const std::string& version, std::string_view direct_url, const std::string& checkout);

// From torch/version.py. Empty for a build without CUDA.
std::string cuda_of_torch(std::string_view version_py);

// From the CUDA Toolkit's version.json.
std::string cuda_of_toolkit(std::string_view version_json);

}  // namespace meshci::agent
