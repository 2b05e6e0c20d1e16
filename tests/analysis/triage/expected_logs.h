#pragma once

#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "tests/analysis/triage/sample_logs.h"

namespace meshci::triage {

struct ExpectedLog {
  const char* name;
  std::string log;
  Category category;
  std::vector<int> ranks;
};

inline void expect_all(std::initializer_list<ExpectedLog> cases) {
  for (const ExpectedLog& c : cases) {
    SCOPED_TRACE(c.name);
    const Diagnosis diagnosis = diagnosis_of(c.log);
    EXPECT_EQ(name_of(diagnosis.category), name_of(c.category)) << diagnosis.summary;
    EXPECT_EQ(diagnosis.ranks, c.ranks);
    EXPECT_EQ(diagnosis.evidence.empty(), c.category == Category::none);
  }
}

}  // namespace meshci::triage
