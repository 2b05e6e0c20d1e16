#include "common/platform/random.h"

#include <random>
#include <string_view>

namespace meshci::platform {

std::string random_key() {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::random_device source("/dev/urandom");
  std::string key(16, '0');
  for (char& digit : key) digit = kDigits[source() % kDigits.size()];
  return key;
}

}  // namespace meshci::platform
