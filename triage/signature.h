#pragma once

#include <string>

#include "core/diagnosis.h"

namespace meshci::triage {

// 16 hexadecimal digits that stay the same across ranks, folders, addresses and numbers.
std::string signature_of(const Diagnosis& diagnosis);

}  // namespace meshci::triage
