#pragma once

#include <string>
#include <vector>

#include "common/core/names.h"

namespace meshci {

// What stands between a pull request's code and the service's account.
enum class Isolation { sandbox, container, none };
constexpr auto names_of(Isolation) { return name_list("sandbox", "container", "none"); }

// What such code can reach, besides the system's programs and its own folders. All paths are absolute.
struct Confinement {
  Isolation isolation = Isolation::sandbox;
  std::vector<std::string> readable;
  std::vector<std::string> writable;
  // The service's own. They stay out of sight even where they lie within one of the above.
  std::vector<std::string> hidden_files;
  std::vector<std::string> hidden_folders;
  bool has_network = false;
};

}  // namespace meshci
