#pragma once

#include <cstddef>
#include <cstdint>

// Diagnoses these bytes as the dumps of ranks 0, 1 and so on, with "<rank>" between them. It aborts if an invariant
// breaks.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
