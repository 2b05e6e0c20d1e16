#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "common/platform/files.h"
#include "common/platform/random.h"

namespace meshci {

// A folder that lasts for one test. Its name has a space and an accent, as users' folders do.
class Scratch {
 public:
  Scratch() { std::filesystem::create_directory(path_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { platform::remove_tree(path_); }

  const platform::Path& path() const { return path_; }
  platform::Path operator/(const std::string& name) const { return path_ / name; }

  platform::Path write(const std::string& name, std::string_view contents) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    platform::replace_file(path_ / name, contents);
    return path_ / name;
  }

 private:
  platform::Path path_ = std::filesystem::temp_directory_path() / ("meshci tést " + platform::random_key());
};

}  // namespace meshci
