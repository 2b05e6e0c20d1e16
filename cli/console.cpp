#include "cli/console.h"

#include <fcntl.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "common/platform/files.h"

namespace meshci::cli {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

void fill_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(descriptor, F_GETFD) < 0 && ::open("/dev/null", O_RDWR) < 0) platform::throw_errno("open /dev/null");
  }
}

bool is_terminal(int descriptor) { return ::isatty(descriptor) != 0 && variable("TERM") != "dumb"; }

report::Style style_for(int descriptor) { return {.color = is_terminal(descriptor) && variable("NO_COLOR").empty()}; }

void print(std::string_view text) {
  const bool written = std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  if (!written && errno != EPIPE) platform::throw_errno("write to standard output");
}

void print_aside(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void print_remark(const std::string& line) { print_aside(report::Style{}.paint(report::Tone::plain, line) + "\n"); }

void print_warnings(const std::vector<InputError>& warnings) {
  for (const InputError& warning : warnings) print_problem(warning, Severity::warning);
}

void print_problem(const InputError& error, Severity severity) {
  print_aside(report::problem_text(error, severity, style_for(STDERR_FILENO)));
}

}  // namespace meshci::cli
