#pragma once

#include <optional>
#include <string>

namespace meshci::logs {

// One zstd frame. Its last four bytes are a checksum of `text`.
std::string compress(const std::string& text);

// Nothing if the frame is damaged.
std::optional<std::string> decompress(const std::string& bytes);

}  // namespace meshci::logs
