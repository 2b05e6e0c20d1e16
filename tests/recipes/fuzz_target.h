#pragma once

#include <cstddef>
#include <cstdint>

// Plans these bytes as a file of each format, and as a project file. It aborts if an invariant breaks.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
