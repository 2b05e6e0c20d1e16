#pragma once

// A call on a network file system whose server is away may never return.

#include <chrono>

#include "common/platform/files.h"

namespace meshci::platform {

// A file system that has not answered for this long counts as hung.
constexpr std::chrono::seconds kHungAfter{5};

// Makes a call that changes nothing and that no cache answers. The folder need not exist.
void ping_folder(const Path& folder);

// Whether that call returns within `patience`. It is made on another thread, and only one at a time for each folder:
// once that has taken longer, the answer comes at once.
bool folder_answers(const Path& folder, std::chrono::seconds patience = kHungAfter);

// Throws if it does not.
void require_answer(const Path& folder, std::chrono::seconds patience = kHungAfter);

}  // namespace meshci::platform
