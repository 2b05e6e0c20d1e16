#pragma once

#include "store/sql/store.h"

namespace meshci::store {

// Moves all that has run into the past, as if this much time had gone by. That is how the demo has two weeks in a
// minute. Nothing may be running, and the lines of logs keep their times.
void age(Store& store, std::chrono::microseconds time);

}  // namespace meshci::store
