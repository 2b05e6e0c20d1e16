#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "common/core/error.h"
#include "common/platform/files.h"

namespace meshci::logs {

// A log that meshci did not write: a file or standard input, plain or packed with gzip or zstd. It is decoded
// as platform::decode_output does.
class Input {
 public:
  // "-" is standard input.
  static Result<Input> open(const std::string& path);

  Input(Input&& other) noexcept;
  ~Input();

  // Fills the buffer, or less of it at the end or at a fault.
  std::size_t read(std::span<char> buffer);

  // Why the log could not be read to its end. What came before has been given out.
  const std::optional<InputError>& fault() const;

  // False once it has turned out to be something else, such as a checkpoint or an archive inside an archive.
  bool is_text() const { return is_text_.value_or(true); }

 private:
  struct Stream;
  explicit Input(std::unique_ptr<Stream> stream);

  std::unique_ptr<Stream> stream_;
  std::optional<bool> is_text_;
};

// All the bytes of such a file, unpacked and not decoded, up to 256 MiB. `fix` says what to do with a larger one.
Result<std::string> read_whole(const std::string& path, const std::string& fix);

// The files under a folder that are named as logs are, in order of their paths.
Result<std::vector<std::string>> logs_under(const platform::Path& folder);

}  // namespace meshci::logs
