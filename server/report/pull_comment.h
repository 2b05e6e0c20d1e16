#pragma once

// What is written back to a pull request, as Markdown.

#include <string>
#include <vector>

#include "common/core/pull_verdict.h"
#include "server/report/pipeline_text.h"

namespace meshci::report {

// The words with which a reviewer starts a commit, and agrees to its excuses.
struct PullCommands {
  std::string test;
  std::string excuse;
};

std::string waiting_comment(const std::string& commit, const PullCommands& commands);
std::string draft_comment(const std::string& commit, const PullCommands& commands);
std::string unconfined_comment(const std::string& commit, const InputError& obstacle, const PullCommands& commands);
// With no files, the two have no history in common.
std::string conflict_comment(const std::string& commit, const std::string& base, const std::vector<std::string>& files);
// The reply to a command that named `given`, which may be empty, in place of the head.
std::string wrong_hash_comment(const std::string& command, const std::string& given, const std::string& head);
std::string fork_comment();
std::string running_comment(const Pipeline& pipeline);
std::string unfetched_comment(const std::string& commit, const std::string& why, bool is_given_up,
                              const PullCommands& commands);
std::string refused_comment(const std::string& commit, const InputError& error);
std::string checking_comment(const Pipeline& pipeline, const PullVerdict& verdict, std::int64_t base_pipeline);
std::string verdict_comment(const Pipeline& pipeline, const PullVerdict& verdict, const Invocation& invocation,
                            const PullCommands& commands);

// One plain line, for a commit status.
std::string verdict_line(const Pipeline& pipeline, const PullVerdict& verdict, const PullCommands& commands);

}  // namespace meshci::report
