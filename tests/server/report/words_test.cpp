#include <gmock/gmock.h>

#include "analysis/triage/diagnose.h"
#include "analysis/triage/files.h"
#include "server/report/bisection_text.h"

namespace meshci::report {
namespace {

TEST(Words, ABisectionWithNoSuspectsYetListsNone) {
  EXPECT_THAT(conclusion_text(Bisection()), testing::HasSubstr(" is not known yet"));
}

TEST(Words, ASecondFindingIsNotNamedByItsKey) {
  const std::vector<Finding> findings = {{.kind = FindingKind::throughput_dropped, .message = "it is slower"},
                                         {.kind = FindingKind::memory_grew}};
  EXPECT_EQ(triage::diagnose_findings(findings, "a", triage::Rules().book()).summary,
            "it is slower; also, memory grew");
}

}  // namespace
}  // namespace meshci::report
