#include "common/logs/compression.h"

#include <memory>

#include <fmt/core.h>
#include <zstd.h>

#include "common/core/error.h"

namespace meshci::logs {

constexpr std::size_t kMaxFrameText = std::size_t{1} << 32;

std::string compress(const std::string& text) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string bytes(ZSTD_compressBound(text.size()), '\0');
  const std::size_t size = ZSTD_compress2(context.get(), bytes.data(), bytes.size(), text.data(), text.size());
  if (ZSTD_isError(size) != 0) {
    throw EnvironmentError(fmt::format("cannot compress: {}", ZSTD_getErrorName(size)));
  }
  bytes.resize(size);
  return bytes;
}

std::optional<std::string> decompress(const std::string& bytes) {
  const auto size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
  if (size > kMaxFrameText) return std::nullopt;  // zstd's error codes are this large too.
  std::string text(size, '\0');
  if (ZSTD_decompress(text.data(), text.size(), bytes.data(), bytes.size()) != size) return std::nullopt;
  return text;
}

}  // namespace meshci::logs
