#pragma once

// Two weeks of a team's work on the example project.

#include <functional>
#include <string>
#include <vector>

#include "common/platform/files.h"

namespace meshci::demo {

struct Commit {
  const char* author;
  const char* subject;
  const char* file = nullptr;  // In which `before` becomes `after`. With none, only the notes grow.
  const char* before = "";
  const char* after = "";
};

using Words = std::vector<std::string>;

struct Day {
  std::vector<Commit> commits;
  const char* outage = "";      // The job whose first attempt loses its network that night.
  std::vector<Words> mornings;  // What people then have meshci do.
};

const std::vector<Day>& story();

// play.cpp: Makes the story's repository, and has this program run each of its nights as a user would.

// `goes_on` is asked before each night, with its number from 1 and their count. Returns whether all were run.
bool play(const platform::Path& program, const platform::Path& tree, const platform::Path& state,
          const std::function<bool(int night, int nights)>& goes_on);

}  // namespace meshci::demo
