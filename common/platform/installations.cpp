#include "common/platform/installations.h"

#include <set>
#include <sstream>

#include "common/platform/sandbox.h"

namespace meshci::platform {
namespace {

// Only these of what lies beside a `bin`, since ~/.local and ~/.cargo keep credentials there too.
constexpr const char* kBesidePrograms[] = {"bin",     "conda-meta",     "include", "lib",     "lib64",
                                           "libexec", "nvvm",           "plugins", "pyenv.d", "pyvenv.cfg",
                                           "shims",   "ssl/cacert.pem", "targets", "version", "versions"};
constexpr int kMostLinks = 8;

class Installations {
 public:
  explicit Installations(const Path& home) {
    std::error_code ignored;
    home_ = weakly_canonical(home, ignored);
  }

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
      for (const char* name : kBesidePrograms) add(folder.parent_path() / name);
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
  std::vector<std::string> folders;
  const auto found = variables.find(name);
  std::istringstream list(found == variables.end() ? "" : found->second);
  for (std::string folder; std::getline(list, folder, ':');) {
    if (folder.starts_with('/')) folders.push_back(folder);
  }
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
