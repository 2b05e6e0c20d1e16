#include <set>

#include "common/core/text.h"
#include "common/platform/files.h"
#include "common/platform/sandbox.h"

namespace meshci::platform {
namespace {

// What is taken from beside a `bin` folder. Not everything is, since ~/.local and ~/.cargo keep credentials there too.
constexpr const char* kBesideBin[] = {"bin",     "conda-meta",     "include", "lib",     "lib64",
                                      "libexec", "nvvm",           "plugins", "pyenv.d", "pyvenv.cfg",
                                      "shims",   "ssl/cacert.pem", "targets", "version", "versions"};
constexpr int kMostLinks = 8;

class Installations {
 public:
  explicit Installations(const Path& home) : home_(real_path(home)) {}

  void add(const Path& path) {
    std::error_code error;
    const Path real = canonical(path, error);
    if (error || !path.is_absolute() || is_within(home_, real) || real == "/tmp") return;
    found_.insert((path / "").lexically_normal().parent_path());
    found_.insert(real);  // The link that leads there may be in a folder that is shown as it is, such as /usr/local.
  }

  void add_programs(const Path& named, int links_left = kMostLinks) {
    const Path folder = (named / "").lexically_normal().parent_path();
    add(folder);
    if (folder.filename() == "bin" || folder.filename() == "shims") {
      for (const char* name : kBesideBin) add(folder.parent_path() / name);
    }
    std::error_code error;
    for (Path python = folder / "python3"; links_left > 0 && is_symlink(python, error); --links_left) {
      python = (folder / read_symlink(python, error)).lexically_normal();
      if (python.parent_path() != folder) return add_programs(python.parent_path(), links_left - 1);
    }
  }

  std::vector<std::string> all() const { return {found_.begin(), found_.end()}; }

 private:
  Path home_;
  std::set<std::string> found_;
};

std::vector<std::string> folders_in(const Variables& variables, const std::string& name) {
  std::vector<std::string> folders = words_in(variables.contains(name) ? variables.at(name) : "", ":");
  std::erase_if(folders, [](const std::string& folder) { return !folder.starts_with('/'); });
  return folders;
}

}  // namespace

std::vector<std::string> installation_folders(const Variables& variables,
                                              const std::vector<std::string>& program_folders) {
  Installations installations(variables.contains("HOME") ? variables.at("HOME") : "/");
  for (const std::string& folder : program_folders) installations.add_programs(folder);
  for (const std::string& folder : folders_in(variables, "PATH")) installations.add_programs(folder);
  for (const char* name : {"VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME"}) {
    for (const std::string& folder : folders_in(variables, name)) installations.add_programs(folder + "/bin");
  }
  for (const char* name : {"LD_LIBRARY_PATH", "PYTHONPATH"}) {
    for (const std::string& folder : folders_in(variables, name)) installations.add(folder);
  }
  return installations.all();
}

}  // namespace meshci::platform
