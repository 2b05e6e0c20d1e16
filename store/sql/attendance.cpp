#include "store/sql/attendance.h"

#include <fcntl.h>

namespace meshci::store {
namespace {

// Each pipeline has one byte of the file. Unlike flock, these locks can be asked about without being taken.
struct flock byte_of(std::int64_t pipeline_id, short type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = pipeline_id, .l_len = 1};
}

}  // namespace

platform::Descriptor attend(const StateDir& state, std::int64_t pipeline_id) {
  platform::Descriptor file = platform::open_file(state.attendance(), O_RDONLY | O_CREAT);
  auto byte = byte_of(pipeline_id, F_RDLCK);
  if (::fcntl(file.get(), F_OFD_SETLK, &byte) != 0) platform::throw_errno("lock " + state.attendance().string());
  return file;
}

bool is_attended(const StateDir& state, std::int64_t pipeline_id) {
  const platform::Descriptor file(::open(state.attendance().c_str(), O_RDONLY | O_CLOEXEC));
  auto byte = byte_of(pipeline_id, F_WRLCK);
  return file && ::fcntl(file.get(), F_OFD_GETLK, &byte) == 0 && byte.l_type != F_UNLCK;
}

}  // namespace meshci::store
