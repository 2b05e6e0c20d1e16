#include "common/logs/input.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include <re2/re2.h>
#include <zlib.h>
#include <zstd.h>

#include "common/platform/encoding.h"
#include "common/platform/reach.h"

namespace meshci::logs {

// Gives the bytes of a file block by block. zlib unpacks gzip and passes any other file on, which may then be zstd.
class Unpacker {
 public:
  // "-" is standard input.
  static Result<Unpacker> open(const std::string& path) {
    if (!platform::is_in_reach(path)) return fail(platform::out_of_reach(path));
    const platform::Descriptor file(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) return fail({path, 0, cannot_read(), "check its name and permissions"});
    if (!platform::is_in_reach(file)) return fail(platform::out_of_reach(path));
    Unpacker unpacker(file, path);
    if (unpacker.fault) return fail(*unpacker.fault);
    return unpacker;
  }

  // The block is empty at the end, and after a fault.
  void next(std::string& block) {
    if (zstd_) return unpack_zstd(block);
    if (ahead_.empty()) return read_block(block);
    block = std::exchange(ahead_, {});
  }

  std::optional<InputError> fault;

 private:
  static constexpr unsigned kBlockBytes = 64 << 10;
  static constexpr const char* kCopyAgain = "copy it again; its diagnosis rests on the part that could be read";

  static std::string cannot_read() { return std::string("cannot read it: ") + std::strerror(errno); }

  Unpacker(const platform::Descriptor& file, std::string name)
      : file_(gzdopen(::fcntl(file.get(), F_DUPFD_CLOEXEC, 0), "rb"), gzclose), name_(std::move(name)) {
    if (!file_) platform::throw_errno("read " + name_);
    read_block(ahead_);
    if (ahead_.starts_with("\x28\xB5\x2F\xFD") || ahead_.starts_with("\x50\x2A\x4D\x18")) {
      zstd_.reset(ZSTD_createDCtx(), ZSTD_freeDCtx);
    } else if (ahead_.starts_with("\xFD\x37zXZ") || (ahead_.starts_with("BZh") && ahead_.find("1AY&SY") == 4) ||
               ahead_.starts_with("PK\x03\x04")) {
      give_up("this is packed in a way that meshci does not read", "unpack it into `meshci triage -`");
    }
  }

  void give_up(std::string message, std::string fix) {
    if (!fault) fault = {name_, 0, std::move(message), std::move(fix)};
  }

  void read_block(std::string& block) {
    block.resize(kBlockBytes);
    block.resize(std::max(gzread(file_.get(), block.data(), kBlockBytes), 0));
    int status = Z_OK;
    if (block.empty()) gzerror(file_.get(), &status);
    if (status == Z_ERRNO) give_up(cannot_read(), "");
    if (status == Z_BUF_ERROR) give_up("this archive is cut short", kCopyAgain);
    if (status != Z_OK) give_up("this gzip archive is damaged", kCopyAgain);
  }

  void unpack_zstd(std::string& block) {
    block.resize(kBlockBytes);
    ZSTD_outBuffer out{block.data(), block.size(), 0};
    while (out.pos < out.size && !fault) {
      if (used_ == ahead_.size()) {
        read_block(ahead_);
        used_ = 0;
      }
      if (ahead_.empty() && !is_in_frame_) break;
      ZSTD_inBuffer in{ahead_.data(), ahead_.size(), used_};
      const std::size_t before = out.pos;
      const std::size_t status = ZSTD_decompressStream(zstd_.get(), &out, &in);
      used_ = in.pos;
      is_in_frame_ = status != 0;
      if (ZSTD_isError(status) != 0) {
        give_up(std::string("this zstd archive cannot be unpacked: ") + ZSTD_getErrorName(status),
                "if it is whole, pipe `zstd -dc --long=31` into `meshci triage -`");
      }
      if (ahead_.empty() && is_in_frame_ && out.pos == before) give_up("this archive is cut short", kCopyAgain);
    }
    block.resize(out.pos);
  }

  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  std::string name_;
  std::string ahead_;     // Read from the file, and not yet given out.
  std::size_t used_ = 0;  // How much of that zstd has taken.
  std::shared_ptr<ZSTD_DCtx> zstd_;
  bool is_in_frame_ = false;
};

struct Input::Stream {
  Unpacker unpacker;
  platform::Decoder decoder;
  std::string block;
  std::string_view unread;  // The end of `block`.
  bool has_ended = false;

  void next_block() {
    unpacker.next(block);
    has_ended = block.empty();
    if (const auto decoded = decoder.decode(block, has_ended); !decoded) {
      if (!unpacker.fault) unpacker.fault = decoded.error();
      has_ended = true;
    }
    unread = block;
  }
};

Result<Input> Input::open(const std::string& path) {
  auto unpacker = Unpacker::open(path);
  if (!unpacker) return fail(unpacker.error());
  return Input(std::make_unique<Stream>(Stream{std::move(*unpacker), {path, platform::Decoder::InvalidUtf8::keep}}));
}

Input::Input(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {}
Input::Input(Input&& other) noexcept = default;
Input::~Input() = default;

std::size_t Input::read(std::span<char> buffer) {
  std::size_t size = 0;
  while (size < buffer.size() && !(stream_->unread.empty() && stream_->has_ended)) {
    if (stream_->unread.empty()) stream_->next_block();
    const std::size_t copied = stream_->unread.copy(&buffer[size], buffer.size() - size);
    stream_->unread.remove_prefix(copied);
    size += copied;
  }
  if (!is_text_) {
    // NULs, tabs, line ends and escapes are all common in logs. These are not, and make 7% of random bytes.
    const auto is_odd = [](char byte) { return (byte > 0 && byte < '\a') || (byte > '\r' && byte < '\x1b'); };
    is_text_ = static_cast<std::size_t>(std::ranges::count_if(buffer.first(size), is_odd)) <= size / 32;
  }
  return size;
}

const std::optional<InputError>& Input::fault() const { return stream_->unpacker.fault; }

Result<std::string> read_whole(const std::string& path, const std::string& fix) {
  constexpr std::size_t kMostMib = 256;
  auto unpacker = Unpacker::open(path);
  if (!unpacker) return fail(unpacker.error());
  std::string bytes;
  std::string block;
  for (unpacker->next(block); !block.empty(); unpacker->next(block)) {
    bytes += block;
    if (bytes.size() > kMostMib << 20)
      return fail({path == "-" ? "standard input" : path, 0, "this is over " + std::to_string(kMostMib) + " MiB", fix});
  }
  if (unpacker->fault) return fail(*unpacker->fault);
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
