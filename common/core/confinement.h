#pragma once

#include <string>
#include <vector>

#include "common/core/names.h"

namespace meshci {

// How a pull request's code is isolated from the service's account.
enum class Isolation { sandbox, container, none };
constexpr auto names_of(Isolation) { return name_list("sandbox", "container", "none"); }

// What such code can reach, besides the system's programs and its own folders. All paths are absolute.
struct Confinement {
  Isolation isolation = Isolation::sandbox;
  std::vector<std::string> readable;
  std::vector<std::string> writable;
  // The service's own files. They are hidden even where they lie within a readable or writable path.
  std::vector<std::string> hidden_files;
  std::vector<std::string> hidden_folders;
  bool has_network = false;
};

}  // namespace meshci
