#include "agent/observation/flight_recorder.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <fstream>
#include <map>
#include <set>

#include "agent/system/background.h"
#include "agent/system/variables.h"
#include "common/core/pace.h"
#include "common/platform/random.h"

namespace meshci::agent {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

// PyTorch appends the rank to each of these prefixes. Its older releases know kOldDumpStem but not kDumpStem.
constexpr const char* kDumpStem = "TORCH_FR_DUMP_TEMP_FILE";
constexpr const char* kOldDumpStem = "TORCH_NCCL_DEBUG_INFO_TEMP_FILE";
constexpr const char* kPipeStem = "TORCH_NCCL_DEBUG_INFO_PIPE_FILE";
// PyTorch 2.8 and later call the first deprecated and prefer the second, but make the pipe by the first alone.
constexpr const char* kOldBufferSize = "TORCH_NCCL_TRACE_BUFFER_SIZE";
constexpr const char* kBufferSize = "TORCH_FR_BUFFER_SIZE";
constexpr const char* kDumpPrefix = "rank_";

// A rank checks its pipe once a second. One that has not read it after this long is taken to be frozen.
constexpr auto kRequestTimeout = 8s;
constexpr auto kPollInterval = 250ms;

// Writes one byte to a rank's pipe, and returns the open pipe, or nothing if that failed.
platform::Descriptor send_request(const platform::Path& path) {
  if (std::error_code ignored; !fs::is_fifo(path, ignored)) return {};
  // It is opened for reading too, so that a rank which exits just now raises no SIGPIPE.
  platform::Descriptor pipe(::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC | O_NOFOLLOW));
  if (!pipe || ::write(pipe.get(), "1", 1) != 1) return {};
  return pipe;
}

bool was_read(const platform::Descriptor& pipe) {
  int unread = 0;
  return ::ioctl(pipe.get(), FIONREAD, &unread) == 0 && unread == 0;
}

// A pickle ends with a full stop, and JSON with a brace or a newline.
bool looks_complete(const platform::Path& dump) {
  const int last = std::ifstream(dump, std::ios::binary).seekg(-1, std::ios::end).get();
  return last == '.' || last == '}' || last == '\n';
}

}  // namespace

FlightRecorder::FlightRecorder(const AttemptDir& dir, int world_size)
    : folder_(dir.flight_recorder()), world_size_(world_size) {}

void FlightRecorder::prepare(Variables& variables) {
  // Up to PyTorch 2.9 the recorder is off by default, and there is then no pipe.
  variables.try_emplace(kOldBufferSize, value_of(variables, kBufferSize).value_or("2000"));
  // Where this is off, the pipe is read only once in eight minutes or more.
  variables.try_emplace("TORCH_NCCL_DUMP_ON_TIMEOUT", "1");
  std::error_code ignored;
  if (!variables.contains(kDumpStem) && !variables.contains(kOldDumpStem)) {
    fs::create_directory(folder_, ignored);
    variables[kDumpStem] = variables[kOldDumpStem] = folder_ / kDumpPrefix;
  }
  if (variables.contains(kPipeStem)) return;
  // A rank fails if it cannot make its pipe, so use a folder that every container has and that is seldom full.
  for (const char* folder : {"/dev/shm", "/tmp"}) {
    if (::access(folder, W_OK) != 0) continue;
    pipe_stem_ = platform::Path(folder) / ("meshci-" + platform::random_key() + "-");
    variables[kPipeStem] = pipe_stem_;
    return;
  }
}

void FlightRecorder::dump(const std::stop_token& stop) const {
  std::map<platform::Path, platform::Descriptor> requests;  // By the file that the rank will write.
  for (const platform::Path& path : pipes()) {
    const std::string rank = path.stem().string().substr(pipe_stem_.filename().native().size());
    if (platform::Descriptor pipe = send_request(path)) requests[folder_ / (kDumpPrefix + rank)] = std::move(pipe);
  }
  if (requests.empty()) return;
  const auto began = std::chrono::steady_clock::now();
  std::set<platform::Path> complete;
  while (std::ssize(complete) < world_size_ && pause_for(kPollInterval, stop)) {
    const auto waited = std::chrono::steady_clock::now() - began;
    // PyTorch opens the file only after it has built the dump. An empty file tells every node that one is coming.
    for (const auto& [file, pipe] : requests) {
      if (was_read(pipe)) ::mknod(file.c_str(), S_IFREG | 0666, 0);
    }
    const std::vector<platform::Path> files = platform::entries_of(folder_);
    for (const platform::Path& file : files) {
      if (!complete.contains(file) && looks_complete(file)) complete.insert(file);
    }
    const bool is_under_way = complete.size() < files.size();
    if (waited >= (is_under_way ? kLongestDumpWait : kRequestTimeout)) return;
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
