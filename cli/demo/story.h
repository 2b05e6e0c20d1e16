#pragma once

// Two weeks of a team's work on the example project.

#include <string>
#include <vector>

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

}  // namespace meshci::demo
