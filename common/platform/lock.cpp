#include "common/platform/lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

namespace meshci::platform {
namespace {

bool acquire(const Descriptor& file, int kind, const Path& path) {
  if (::flock(file.get(), kind | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) throw_errno("lock " + path.string());
  return false;
}

}  // namespace

std::optional<Descriptor> try_lock(const Path& path) {
  Descriptor file = open_file(path, O_RDWR | O_CREAT);
  if (!acquire(file, LOCK_EX, path)) return std::nullopt;
  return file;
}

bool is_locked(const Path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno == ENOENT) return false;
  if (!file) throw_errno("open " + path.string());
  return !acquire(file, LOCK_SH, path);
}

}  // namespace meshci::platform
