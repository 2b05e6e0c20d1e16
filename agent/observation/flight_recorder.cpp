#include "agent/observation/flight_recorder.h"

#include <fcntl.h>

#include "agent/background.h"
#include "common/platform/folder.h"
#include "common/platform/random.h"

namespace meshci::agent {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

// PyTorch adds the rank to each. Its older releases know only the second.
constexpr const char* kDumpStem = "TORCH_FR_DUMP_TEMP_FILE";
constexpr const char* kOldDumpStem = "TORCH_NCCL_DEBUG_INFO_TEMP_FILE";
constexpr const char* kPipeStem = "TORCH_NCCL_DEBUG_INFO_PIPE_FILE";

// A rank looks at its pipe once a second.
constexpr int kMostWaits = 16;
constexpr auto kWait = 500ms;

// Opened for reading too, so that a rank which ends just now raises no SIGPIPE.
bool knock(const platform::Path& pipe) {
  if (std::error_code ignored; !fs::is_fifo(pipe, ignored)) return false;
  const platform::Descriptor file(::open(pipe.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC | O_NOFOLLOW));
  return file && ::write(file.get(), "1", 1) == 1;
}

}  // namespace

FlightRecorder::FlightRecorder(const AttemptDir& dir, int world_size)
    : folder_(dir.flight_recorder()), world_size_(world_size) {}

void FlightRecorder::prepare(Variables& variables) {
  std::error_code ignored;
  if (!variables.contains(kDumpStem) && !variables.contains(kOldDumpStem)) {
    fs::create_directory(folder_, ignored);
    variables[kDumpStem] = variables[kOldDumpStem] = folder_ / "rank_";
  }
  if (variables.contains(kPipeStem)) return;
  // A rank that cannot make its pipe fails. So it goes where no disk can be full, and every container has the folder.
  for (const char* folder : {"/dev/shm", "/tmp"}) {
    if (::access(folder, W_OK) != 0) continue;
    pipe_stem_ = platform::Path(folder) / ("meshci-" + platform::random_key() + "-");
    variables[kPipeStem] = pipe_stem_;
    return;
  }
}

void FlightRecorder::dump(const std::stop_token& stop) const {
  bool any_listens = false;
  for (const platform::Path& pipe : pipes()) any_listens = knock(pipe) || any_listens;
  if (!any_listens) return;
  // A file is there before it is whole, so the sizes must also have stopped changing.
  std::uintmax_t size_before = 0;
  for (int waits = 0; waits < kMostWaits && pause_for(kWait, stop); ++waits) {
    std::vector<platform::Path> dumps = platform::entries_of(folder_);
    std::error_code ignored;
    std::erase_if(dumps, [&](const platform::Path& file) { return fs::is_empty(file, ignored); });
    std::uintmax_t size = 0;
    for (const platform::Path& file : dumps) size += fs::file_size(file, ignored);
    if (std::exchange(size_before, size) == size && std::ssize(dumps) >= world_size_) return;
  }
}

void FlightRecorder::remove_pipes() const {
  for (const platform::Path& pipe : pipes()) ::unlink(pipe.c_str());
}

std::vector<platform::Path> FlightRecorder::pipes() const {
  if (pipe_stem_.empty()) return {};
  std::vector<platform::Path> found = platform::entries_of(pipe_stem_.parent_path());
  std::erase_if(found, [&](const platform::Path& path) { return !path.native().starts_with(pipe_stem_.native()); });
  return found;
}

}  // namespace meshci::agent
