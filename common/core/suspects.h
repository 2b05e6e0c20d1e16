#pragma once

// The commits between a good run and a bad one, ranked by the code that the jobs ran.

#include <cstdint>
#include <string>
#include <vector>

#include "common/core/names.h"

namespace meshci {

// The most suspect first.
enum class Relevance {
  ran,        // It changed code that one of the jobs ran, or a file that one read.
  unknown,    // The records cannot tell, as of a lock file, or there are none.
  unrelated,  // It would have selected none of the jobs.
};
constexpr auto names_of(Relevance) { return name_list("ran", "unknown", "unrelated"); }

struct SuspectCommit {
  std::string commit;
  std::string subject;
  std::string author;
  Relevance relevance = Relevance::unknown;
  std::vector<std::string> code;  // The first few of its changes that reach the jobs: "Model.forward in model.py".
  int more_code = 0;              // How many are left out of `code`.
};

struct Suspects {
  std::int64_t total = 0;
  std::vector<SuspectCommit> commits;  // By relevance, and then newest first. A long range has only its newest.
  // The jobs that these commits together would not have selected, had they been a pull request.
  std::vector<std::string> unselected_jobs;
};

}  // namespace meshci
