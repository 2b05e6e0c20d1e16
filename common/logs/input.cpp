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

// Gives the bytes of a file block by block. It calls inflate and not gzread, which drops in silence what follows an
// archive, and the end of a log is where its failure is.
class Unpacker {
 public:
  // "-" is standard input.
  static Result<Unpacker> open(const std::string& path) {
    if (!platform::is_in_reach(path)) return fail(platform::out_of_reach(path));
    platform::Descriptor file(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                          : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) return fail({path, 0, cannot_read(), "check its name and permissions"});
    if (!platform::is_in_reach(file)) return fail(platform::out_of_reach(path));
    Unpacker unpacker(std::move(file), path);
    if (unpacker.fault) return fail(*unpacker.fault);
    return unpacker;
  }

  // The block is empty at the end, and after a fault.
  void next(std::string& block) {
    if (gzip_ || zstd_) return unpack(block);
    if (ahead_.empty()) return read_block(block);
    block = std::exchange(ahead_, {});
  }

  std::optional<InputError> fault;

 private:
  static constexpr unsigned kBlockBytes = 64 << 10;
  static constexpr const char* kCopyAgain = "copy it again; its diagnosis rests on the part that could be read";

  static std::string cannot_read() { return std::string("cannot read it: ") + std::strerror(errno); }

  Unpacker(platform::Descriptor file, std::string name) : file_(std::move(file)), name_(std::move(name)) {
    read_block(ahead_);
    if (ahead_.starts_with("\x1F\x8B")) {
      constexpr int kGzipOnly = 16 + MAX_WBITS;
      gzip_ = std::shared_ptr<z_stream>(new z_stream{}, [](z_stream* stream) {
        inflateEnd(stream);
        delete stream;
      });
      inflateInit2(gzip_.get(), kGzipOnly);
    } else if (ahead_.starts_with("\x28\xB5\x2F\xFD") || ahead_.starts_with("\x50\x2A\x4D\x18")) {
      zstd_.reset(ZSTD_createDCtx(), ZSTD_freeDCtx);
    } else if (ahead_.starts_with("\xFD\x37zXZ") || (ahead_.starts_with("BZh") && ahead_.find("1AY&SY") == 4) ||
               ahead_.starts_with("PK\x03\x04")) {
      give_up("this is packed in a way that meshci does not read", "unpack it into `meshci triage -`");
    }
  }

  void give_up(std::string message, std::string fix) {
    if (!fault) fault = {name_, 0, std::move(message), std::move(fix)};
  }

  // A pipe may give less than was asked for, and the first block must hold the whole of a magic number.
  void read_block(std::string& block) {
    block.resize(kBlockBytes);
    std::size_t filled = 0;
    while (filled < block.size() && !has_ended_) {
      const ssize_t got = TEMP_FAILURE_RETRY(::read(file_.get(), &block[filled], block.size() - filled));
      if (got < 0) give_up(cannot_read(), "");
      has_ended_ = got <= 0;
      filled += std::max<ssize_t>(got, 0);
    }
    block.resize(filled);
  }

  void unpack(std::string& block) {
    block.resize(kBlockBytes);
    std::size_t filled = 0;
    while (filled < block.size() && !fault) {
      if (used_ == ahead_.size()) {
        read_block(ahead_);
        used_ = 0;
      }
      if (ahead_.empty() && !is_in_frame_) break;
      const std::span<char> room = std::span(block).subspan(filled);
      const std::size_t added = gzip_ ? unpack_gzip(room) : unpack_zstd(room);
      if (ahead_.empty() && is_in_frame_ && added == 0) give_up("this archive is cut short", kCopyAgain);
      filled += added;
    }
    block.resize(filled);
  }

  // These two return how much of the room they filled.
  std::size_t unpack_gzip(std::span<char> room) {
    // Tapes and some copying tools pad an archive with zeros.
    if (!is_in_frame_) used_ = std::min(ahead_.find_first_not_of('\0', used_), ahead_.size());
    if (!is_in_frame_ && used_ == ahead_.size()) return 0;
    gzip_->next_in = reinterpret_cast<Bytef*>(&ahead_[used_]);
    gzip_->avail_in = ahead_.size() - used_;
    gzip_->next_out = reinterpret_cast<Bytef*>(room.data());
    gzip_->avail_out = room.size();
    const int status = inflate(gzip_.get(), Z_NO_FLUSH);
    used_ = ahead_.size() - gzip_->avail_in;
    is_in_frame_ = status != Z_STREAM_END;
    if (!is_in_frame_) inflateReset(gzip_.get());  // Archives can be joined with cat.
    if (is_in_frame_ && status != Z_OK && status != Z_BUF_ERROR) give_up("this gzip archive is damaged", kCopyAgain);
    return room.size() - gzip_->avail_out;
  }

  std::size_t unpack_zstd(std::span<char> room) {
    ZSTD_inBuffer in{ahead_.data(), ahead_.size(), used_};
    ZSTD_outBuffer out{room.data(), room.size(), 0};
    const std::size_t status = ZSTD_decompressStream(zstd_.get(), &out, &in);
    used_ = in.pos;
    is_in_frame_ = status != 0;
    if (ZSTD_isError(status) != 0) {
      give_up(std::string("this zstd archive cannot be unpacked: ") + ZSTD_getErrorName(status),
              "if it is whole, pipe `zstd -dc --long=31` into `meshci triage -`");
    }
    return out.pos;
  }

  platform::Descriptor file_;
  std::string name_;
  std::string ahead_;     // Read from the file, and not yet given out.
  std::size_t used_ = 0;  // How much of that has been unpacked.
  std::shared_ptr<z_stream> gzip_;
  std::shared_ptr<ZSTD_DCtx> zstd_;
  bool is_in_frame_ = false;
  bool has_ended_ = false;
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
