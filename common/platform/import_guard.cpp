#include "common/platform/import_guard.h"

#include <cctype>

namespace meshci::platform {
namespace {

constexpr const char* kImportGuard =
#include "import_guard.py.inc"
    ;

// A path may hold any bytes.
std::string python_bytes(const std::string& text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string literal = "b'";
  for (const unsigned char byte : text) {
    if (std::isalnum(byte) != 0 || byte == '/' || byte == '.' || byte == '_' || byte == '-') {
      literal += static_cast<char>(byte);
    } else {
      literal += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
    }
  }
  return literal + "'";
}

}  // namespace

std::string import_guard(const Origin& origin, const Path& own) {
  std::string text =
      std::string(kImportGuard) + "\n\nTREES = (" + python_bytes(own) + ", " + python_bytes(origin.tree) + ", [";
  for (const std::string& path : origin.ignored) text += python_bytes(path) + ", ";
  return text + "])\n";
}

}  // namespace meshci::platform
