#include "common/logs/input.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include <re2/re2.h>
#include <zlib.h>
#include <zstd.h>

#include "common/platform/reach.h"

namespace meshci::logs {

class Input::Stream {
 public:
  Stream(platform::Descriptor file, std::string name) : file_(std::move(file)), name_(std::move(name)) {
    refill();
    const std::string_view start(packed_.data(), packed_.size());
    if (start.starts_with("\x1F\x8B")) {
      constexpr int kGzipOnly = 16 + MAX_WBITS;
      is_gzip_ = inflateInit2(&gzip_, kGzipOnly) == Z_OK;
    } else if (start.starts_with("\x28\xB5\x2F\xFD") || start.starts_with("\x50\x2A\x4D\x18")) {
      zstd_ = ZSTD_createDCtx();
    } else if (start.starts_with("\xFD\x37zXZ") || (start.starts_with("BZh") && start.find("1AY&SY") == 4) ||
               start.starts_with("PK\x03\x04")) {
      give_up("this is packed in a way that meshci does not read", "unpack it into `meshci triage -`");
    }
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() {
    if (is_gzip_) inflateEnd(&gzip_);
    ZSTD_freeDCtx(zstd_);
  }

  std::size_t read(std::span<char> buffer) {
    if (fault) return 0;
    if (!is_gzip_ && zstd_ == nullptr) {
      const std::size_t held = std::min(packed_.size(), buffer.size());
      std::copy_n(packed_.begin(), held, buffer.begin());
      packed_ = packed_.subspan(held);
      return held + read_file(buffer.subspan(held));
    }
    std::span<char> room = buffer;
    while (!room.empty() && !fault) {
      if (packed_.empty()) refill();
      const bool is_dry = packed_.empty();
      if (is_dry && !in_frame_) break;
      const std::size_t before = room.size();
      is_gzip_ ? unpack_gzip(room) : unpack_zstd(room);
      if (is_dry && in_frame_ && room.size() == before) give_up("this archive is cut short", kUpToThere);
    }
    return buffer.size() - room.size();
  }

  std::optional<InputError> fault;

 private:
  static constexpr const char* kUpToThere = "copy it again; its diagnosis rests on the part that could be read";

  void give_up(std::string message, std::string fix) {
    if (!fault) fault = {name_, 0, std::move(message), std::move(fix)};
  }

  std::size_t read_file(std::span<char> buffer) {
    std::size_t filled = 0;
    while (filled < buffer.size() && !ended_) {
      const ssize_t got = ::read(file_.get(), &buffer[filled], buffer.size() - filled);
      if (got < 0 && errno == EINTR) continue;
      if (got < 0) give_up(std::string("cannot read it: ") + std::strerror(errno), "");
      ended_ = got <= 0;
      filled += std::max<ssize_t>(got, 0);
    }
    return filled;
  }

  void refill() { packed_ = std::span(storage_).first(read_file(storage_)); }

  void unpack_gzip(std::span<char>& room) {
    // Tapes and some copying tools pad an archive with zeros.
    while (!in_frame_ && !packed_.empty() && packed_.front() == '\0') packed_ = packed_.subspan(1);
    if (!in_frame_ && packed_.empty()) return;
    gzip_.next_in = reinterpret_cast<Bytef*>(packed_.data());
    gzip_.avail_in = packed_.size();
    gzip_.next_out = reinterpret_cast<Bytef*>(room.data());
    gzip_.avail_out = room.size();
    const int status = inflate(&gzip_, Z_NO_FLUSH);
    packed_ = packed_.last(gzip_.avail_in);
    room = room.last(gzip_.avail_out);
    in_frame_ = status != Z_STREAM_END;
    if (!in_frame_) inflateReset(&gzip_);  // Archives can be joined with cat.
    if (in_frame_ && status != Z_OK && status != Z_BUF_ERROR) give_up("this gzip archive is damaged", kUpToThere);
  }

  void unpack_zstd(std::span<char>& room) {
    ZSTD_inBuffer in{packed_.data(), packed_.size(), 0};
    ZSTD_outBuffer out{room.data(), room.size(), 0};
    const std::size_t status = ZSTD_decompressStream(zstd_, &out, &in);
    packed_ = packed_.subspan(in.pos);
    room = room.subspan(out.pos);
    in_frame_ = status != 0;
    if (ZSTD_isError(status) != 0) {
      give_up(std::string("this zstd archive cannot be unpacked: ") + ZSTD_getErrorName(status),
              "if it is whole, pipe `zstd -dc --long=31` into `meshci triage -`");
    }
  }

  platform::Descriptor file_;
  std::string name_;
  std::vector<char> storage_ = std::vector<char>(64 << 10);
  std::span<char> packed_;  // Read from the file and not yet used.
  bool ended_ = false;
  bool in_frame_ = false;
  bool is_gzip_ = false;
  z_stream gzip_{};
  ZSTD_DCtx* zstd_ = nullptr;
};

Result<Input> Input::open(const std::string& path) {
  if (!platform::is_in_reach(path)) return fail(platform::out_of_reach(path));
  const int number =
      path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (number < 0)
    return fail({path, 0, std::string("cannot read it: ") + std::strerror(errno), "check its name and permissions"});
  platform::Descriptor file(number);
  if (!platform::is_in_reach(file)) return fail(platform::out_of_reach(path));
  auto stream = std::make_unique<Stream>(std::move(file), path);
  if (stream->fault) return fail(*stream->fault);
  return Input(std::move(stream));
}

Input::Input(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {}
Input::Input(Input&& other) noexcept = default;
Input::~Input() = default;

std::size_t Input::read(std::span<char> buffer) {
  const std::size_t size = stream_->read(buffer);
  if (!is_text_) {
    // NULs, tabs, line ends and escapes are all common in logs. These are not, and make 7% of random bytes.
    const auto is_odd = [](char byte) { return (byte > 0 && byte < '\a') || (byte > '\r' && byte < '\x1b'); };
    is_text_ = static_cast<std::size_t>(std::ranges::count_if(buffer.first(size), is_odd)) <= size / 32;
  }
  return size;
}

const std::optional<InputError>& Input::fault() const { return stream_->fault; }

Result<std::string> read_whole(const std::string& path, const std::string& fix) {
  constexpr std::size_t kMostMib = 256;
  auto input = Input::open(path);
  if (!input) return fail(input.error());
  std::string bytes;
  for (std::string block(1 << 16, '\0'); const std::size_t size = input->read(block);) {
    bytes.append(block, 0, size);
    if (bytes.size() > kMostMib << 20)
      return fail({path == "-" ? "standard input" : path, 0, "this is over " + std::to_string(kMostMib) + " MiB", fix});
  }
  if (const auto& fault = input->fault()) return fail(*fault);
  return bytes;
}

Result<std::vector<std::string>> logs_under(const platform::Path& folder) {
  namespace fs = std::filesystem;
  // A run's folder also holds checkpoints and source. PBS and Grid Engine write job.o123 and job.e123.
  static const RE2 log_name(
      R"((?i)(?:.*\.(?:log|out|err|txt|output|error|[oe]\d+)|(?:.*[._-])?(?:stdout|stderr|log))(?:[._-]\d+)*(?:\.gz|\.zst)?|.*[^r]\.(?:gz|zst))",
      RE2::Latin1);
  std::vector<std::string> paths;
  std::error_code error;
  fs::path reached = folder;
  for (fs::recursive_directory_iterator at(folder, error); !error && at != fs::end(at); at.increment(error)) {
    reached = at->path();
    const std::string name = reached.filename();
    std::error_code dangling;
    if (name.starts_with('.')) {
      at.disable_recursion_pending();
    } else if (at->is_regular_file(dangling) && RE2::FullMatch(name, log_name)) {
      paths.push_back(reached);
    }
  }
  if (error) return fail({reached, 0, "cannot list it: " + error.message(), "check its permissions"});
  if (paths.empty())
    return fail({folder, 0, "no file here is named as a log is, such as *.log or *.out", "name the files themselves"});
  std::ranges::sort(paths);
  return paths;
}

}  // namespace meshci::logs
