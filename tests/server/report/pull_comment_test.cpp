#include "server/report/pull_comment.h"

#include <gtest/gtest.h>

#include "common/core/text.h"

namespace meshci::report {
namespace {

TEST(PullComment, GivesTheReasonOfAFailedJobThatHasNoDiagnosis) {
  Pipeline pipeline;
  pipeline.jobs.push_back({.plan = {.name = "a"}, .status = JobStatus::failed, .reason = "its retry was withheld"});
  const std::string comment = verdict_comment(pipeline, {.is_new = {&pipeline.jobs.front()}}, {}, {});
  EXPECT_TRUE(has(comment, "- `a`: `its retry was withheld`\n")) << comment;
}

}  // namespace
}  // namespace meshci::report
