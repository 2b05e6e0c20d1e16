#pragma once

// Turns bytes into UTF-8 text, with ICU. A byte order mark names the encoding; bytes without one are UTF-8.

#include <memory>
#include <string>

#include "common/core/error.h"
#include "common/platform/files.h"

struct UConverter;

namespace meshci::platform {

// For a file that a person or an editor wrote. Every line end of the text is LF, whether it was LF, CRLF or CR. Bytes
// that do not decode are an error with their line. `file` is for messages.
Result<std::string> decode_text(std::string bytes, const std::string& file);

// read_input, then decode_text.
Result<std::string> read_text(const Path& path, std::size_t limit);

// For a program's output, where stray bytes are common and a CR redraws a progress bar. Both are kept, so this fails
// only on a damaged file in another encoding than UTF-8.
Result<std::string> decode_output(std::string bytes, const std::string& file);

// Replaces each CRLF and each other CR by LF.
std::string with_lf_line_ends(std::string text);

// Decodes a file block by block, and leaves its line ends alone.
class Decoder {
 public:
  enum class InvalidUtf8 { refuse, keep };

  Decoder(std::string file, InvalidUtf8 invalid) : file_(std::move(file)), invalid_(invalid) {}

  // Replaces the next block by its text, or on an error by the text before the fault. The first block must hold the
  // whole byte order mark.
  Result<void> decode(std::string& block, bool is_last);

 private:
  void open_converter(std::string& first_block);

  std::string file_;
  InvalidUtf8 invalid_;
  std::string encoding_;                   // Empty until the first block.
  std::shared_ptr<UConverter> converter_;  // Null if the bytes pass unchanged.
  int line_ = 1;
};

}  // namespace meshci::platform
