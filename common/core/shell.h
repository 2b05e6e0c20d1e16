#pragma once

#include <string>

namespace meshci {

// Quotes text as one word of a shell command. Every value that meshci puts into a command goes through here.
std::string shell_word(const std::string& text);

}  // namespace meshci
