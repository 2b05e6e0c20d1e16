#include "common/platform/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <tuple>

#include "common/platform/random.h"
#include "common/platform/reach.h"

namespace meshci::platform {

namespace fs = std::filesystem;

namespace {

// Returns false, with errno set, if a read failed.
bool read_into(std::string& bytes, const Descriptor& file, std::int64_t offset, std::size_t limit) {
  // The size is not asked first: files in /proc report none.
  for (std::size_t chunk = 4096; bytes.size() < limit;) {
    const std::size_t have = bytes.size();
    bytes.resize(have + std::min(chunk, limit - have));
    const ssize_t got = ::pread(file.get(), &bytes[have], bytes.size() - have, offset + static_cast<off_t>(have));
    bytes.resize(have + std::max<ssize_t>(got, 0));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return false;
    chunk = std::max(chunk, bytes.size());
  }
  return true;
}

std::optional<std::string> read_part(const Path& path, int flags, std::int64_t offset, std::size_t size) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | flags));
  if (!file && errno == ENOENT) return std::nullopt;
  std::string bytes;
  if (!file || !read_into(bytes, file, offset, size)) throw_errno("read " + path.string());
  return bytes;
}

}  // namespace

void throw_errno(const std::string& action) {
  throw EnvironmentError("cannot " + action + ": " + std::generic_category().message(errno));
}

Descriptor open_file(const Path& path, int flags, int mode) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file) throw_errno("open " + path.string());
  return file;
}

Result<std::string> read_input(const Path& path, std::size_t limit) {
  if (!is_in_reach(path)) return fail(out_of_reach(path));
  // Without O_NONBLOCK, opening a FIFO would wait for ever.
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (file && !is_in_reach(file)) return fail(out_of_reach(path));
  std::string bytes;
  if (!file || !read_into(bytes, file, 0, limit + 1)) {
    return fail({.file = path,
                 .message = "cannot read this file: " + std::generic_category().message(errno),
                 .fix = "check its path, and that you may read it"});
  }
  if (bytes.size() > limit) {
    return fail({.file = path, .message = "this file is above the limit of " + std::to_string(limit) + " bytes"});
  }
  return bytes;
}

std::optional<std::string> read_range(const Path& path, std::int64_t offset, std::size_t size) {
  return read_part(path, O_NOFOLLOW | O_NONBLOCK, offset, size);
}

bool revalidate_folder(const Path& folder) {
  const Descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return opened || errno != ENOENT;
}

std::optional<std::string> read_file(const Path& path) {
  if (!is_in_reach(path)) return std::nullopt;
  return read_part(path, 0, 0, SIZE_MAX);
}

bool write_at(const Descriptor& file, std::int64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t wrote = ::pwrite(file.get(), bytes.data(), bytes.size(), offset);
    if (wrote < 0 && errno == EINTR) continue;
    if (wrote < 0) return false;
    bytes.remove_prefix(wrote);
    offset += wrote;
  }
  return true;
}

void replace_file(const Path& path, std::string_view contents, int mode) {
  const Path draft = path.string() + "." + random_key();
  const Descriptor file = open_file(draft, O_WRONLY | O_CREAT | O_EXCL, mode);
  // NFS tells of a full disk only at a close, which must come before the old file is given up.
  if (!write_at(file, 0, contents) || ::close(::fcntl(file.get(), F_DUPFD_CLOEXEC, 0)) != 0 ||
      ::rename(draft.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    ::unlink(draft.c_str());
    errno = cause;
    throw_errno("write " + path.string());
  }
}

void edit_file(const Path& path, std::string_view contents) {
  const Path target = fs::weakly_canonical(path);
  struct stat before{};
  if (::stat(target.c_str(), &before) != 0) return replace_file(target, contents, 0666);
  if (before.st_nlink == 1) {
    replace_file(target, contents);
    // Only root may give a file away, and a hook in a container often is root.
    if (::chown(target.c_str(), before.st_uid, before.st_gid) != 0)
      std::ignore = ::chown(target.c_str(), -1, before.st_gid);
    return fs::permissions(target, static_cast<fs::perms>(before.st_mode) & fs::perms::mask);
  }
  const Descriptor file = open_file(target, O_WRONLY);
  // It grows first, so that a full disk shows while the old contents are still whole.
  const std::size_t overlap = std::min<std::size_t>(before.st_size, contents.size());
  if (!write_at(file, before.st_size, contents.substr(overlap)) || ::fsync(file.get()) != 0) {
    const int cause = errno;
    std::ignore = ::ftruncate(file.get(), before.st_size);
    errno = cause;
    throw_errno("write " + path.string());
  }
  if (!write_at(file, 0, contents.substr(0, overlap)) || ::ftruncate(file.get(), std::ssize(contents)) != 0 ||
      ::fsync(file.get()) != 0)
    throw_errno("write " + path.string());
}

Path real_path(const Path& path) {
  std::error_code error;
  Path real = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : real;
}

bool is_within(const Path& path, const Path& folder) {
  const Path rest = path.lexically_relative(folder);
  return !rest.empty() && *rest.begin() != "..";
}

std::optional<std::string> network_file_system(const Path& path) {
  static constexpr std::pair<std::uint32_t, const char*> kKinds[] = {
      {0x6969, "NFS"},     {0x0BD00BD0, "Lustre"}, {0x47504653, "GPFS"},  {0xFF534D42, "CIFS"},
      {0xFE534D42, "SMB"}, {0x00C36400, "CephFS"}, {0x19830326, "BeeGFS"}};
  struct statfs about{};
  if (::statfs(path.c_str(), &about) != 0) throw_errno("examine " + path.string());
  for (const auto& [magic, name] : kKinds) {
    if (static_cast<std::uint32_t>(about.f_type) == magic) return name;
  }
  return std::nullopt;
}

void remove_tree(const Path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return;
  for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    std::error_code ignored;
    if (fs::is_directory(entry->symlink_status(ignored))) {
      fs::permissions(entry->path(), fs::perms::owner_all, fs::perm_options::add, ignored);
    }
  }
  fs::remove_all(path, error);
}

Path program_dir() { return fs::read_symlink("/proc/self/exe").parent_path(); }

}  // namespace meshci::platform
