#include <algorithm>
#include <csignal>
#include <iostream>
#include <span>

#include "cli/command.h"
#include "cli/console.h"
#include "server/report/documents.h"

namespace meshci::cli {
namespace {

constexpr int kBadInput = 2;
constexpr int kEnvironmentFailed = 3;

int complain(const InputError& error, bool json, int status) {
  print_problem(error, Severity::error);
  if (json) std::cout << report::to_json(report::ErrorDocument{error});
  return status;
}

}  // namespace
}  // namespace meshci::cli

// NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory while complaining can escape.
int main(int argc, char** argv) {
  using namespace meshci::cli;
  const std::span words(argv, argc);
  // Known before parsing, so that even bad usage gets its document.
  const bool json = std::ranges::count(words, std::string_view("--json")) > 0;
  std::signal(SIGCHLD, SIG_DFL);  // If it were inherited as ignored, exit statuses would be lost.
  try {
    fill_standard_descriptors();
    const auto code = dispatch(words);
    return code ? static_cast<int>(*code) : complain(code.error(), json, kBadInput);
  } catch (const std::exception& error) {
    return complain({.message = error.what()}, json, kEnvironmentFailed);
  }
}
