#pragma once

#include <string>

namespace meshci::platform {

// 16 hexadecimal digits.
std::string random_key();

}  // namespace meshci::platform
