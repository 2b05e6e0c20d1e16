#include "common/platform/sandbox.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "common/core/text.h"
#include "common/platform/process.h"

namespace meshci::platform {
namespace {

// Not all of /etc, where credentials are kept too.
constexpr const char* kSystemFolders[] = {"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"};
constexpr const char* kSystemSettings[] = {
    "alternatives", "ca-certificates", "crypto-policies", "environment-modules", "fonts",         "gai.conf",
    "group",        "hosts",           "ld.so.cache",     "ld.so.conf",          "ld.so.conf.d",  "libibverbs.d",
    "lmod",         "localtime",       "mime.types",      "modulefiles",         "nccl.conf",     "nsswitch.conf",
    "os-release",   "passwd",          "pki/ca-trust",    "pki/tls/cert.pem",    "pki/tls/certs", "profile.d",
    "protocols",    "resolv.conf",     "services",        "ssl/cert.pem",        "ssl/certs",     "ssl/openssl.cnf"};
constexpr const char* kDevices = "/dev/nvidia* /dev/gdrdrv /dev/infiniband /dev/kfd /dev/dri /dev/dxg";

enum class Access { read, write, hide_file, hide_folder };

// By their places in the sandbox, so that a folder comes before what is mounted in it.
std::map<Path, Access> mounts_of(const Confinement& confinement) {
  std::map<Path, Access> mounts;
  for (const std::string& path : system_paths()) mounts[path] = Access::read;
  for (const std::string& path : confinement.readable) mounts[path] = Access::read;
  for (const std::string& path : confinement.writable) mounts[path] = Access::write;
  // bubblewrap may refuse to mount on a symbolic link, so what another mount shows already is left to that one.
  for (auto mount = mounts.begin(); mount != mounts.end();) {
    const auto shows_it = [&](const auto& other) {
      return mount->second == Access::read && other.second == Access::read && is_within(mount->first, other.first) &&
             std::ranges::none_of(confinement.hidden_folders, [&](const std::string& hidden) {
               return is_within(real_path(mount->first), real_path(hidden));
             });
    };
    mount = std::any_of(mounts.begin(), mount, shows_it) ? mounts.erase(mount) : std::next(mount);
  }

  // A symbolic link can give a hidden path another name, so each mount is compared by where it leads.
  const std::map<Path, Access> shown = mounts;
  const auto hide = [&](const Path& hidden, Access how) {
    const Path real = real_path(hidden);
    for (const Path& place : shown | std::views::keys) {
      const Path source = real_path(place);
      if (is_within(real, source)) mounts[real == source ? place : place / real.lexically_relative(source)] = how;
    }
  };
  for (const std::string& path : confinement.hidden_files) hide(path, Access::hide_file);
  for (const std::string& path : confinement.hidden_folders) hide(path, Access::hide_folder);
  return mounts;
}

// A line of sh that puts these options before the others.
std::string prepend(const std::string& options) { return "set -- " + options + " \"$@\"\n"; }

std::string mount_line(const std::string& path, Access access) {
  if (access == Access::hide_file) return "[ ! -e " + path + " ] || " + prepend("--ro-bind /dev/null " + path);
  if (access == Access::hide_folder) return "[ ! -d " + path + " ] || " + prepend("--tmpfs " + path);
  return prepend((access == Access::read ? "--ro-bind-try " : "--bind ") + path + " " + path);
}

}  // namespace

std::vector<std::string> system_paths() {
  std::vector<std::string> paths(std::begin(kSystemFolders), std::end(kSystemFolders));
  for (const char* name : kSystemSettings) paths.push_back(std::string("/etc/") + name);
  return paths;
}

// It is a script, since only the machine that runs it knows which devices and hidden paths it has. The options are
// gathered from the last to the first.
std::vector<std::string> sandbox_words(const Confinement& confinement, const Path& directory) {
  std::string script = prepend("--chdir " + shell_word(directory) + " --");
  const std::map<Path, Access> mounts = mounts_of(confinement);
  for (const auto& [path, access] : mounts | std::views::reverse) script += mount_line(shell_word(path), access);
  script += std::string("for device in ") + kDevices + "; do\n" + prepend(R"(--dev-bind-try "$device" "$device")");
  script += "done\n";
  // Slurm signals every process of a job. bubblewrap must outlive that, or the ranks would have no time to save.
  script += "trap '' TERM INT HUP USR1 USR2\n";
  script += "exec bwrap --unshare-user --unshare-pid --unshare-ipc --unshare-cgroup-try --cap-drop ALL ";
  if (!confinement.has_network) script += "--unshare-net --unshare-uts --hostname localhost ";
  script += R"(--new-session --die-with-parent --as-pid-1 --proc /proc --dev /dev --ro-bind /sys /sys )"
            R"(--dir /tmp --dir /var/tmp --dir "${HOME:-/tmp}" --dir "${TMPDIR:-/tmp}" "$@")";
  return {"/bin/sh", "-c", script, "meshci-sandbox"};
}

std::optional<std::string> sandbox_fault() {
  Command command{.argv = sandbox_words({}, "/")};
  command.argv.insert(command.argv.end(), {"/bin/sh", "-c", ":"});
  const Captured done = capture(std::move(command), std::chrono::minutes(1));
  if (done.ok()) return std::nullopt;
  return done.errors.substr(0, done.errors.find('\n'));
}

}  // namespace meshci::platform
