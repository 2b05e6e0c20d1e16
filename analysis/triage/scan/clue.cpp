#include "analysis/triage/scan/clue.h"

#include <algorithm>
#include <csignal>

#include "analysis/triage/rules/pattern.h"

namespace meshci::triage {

bool Clue::is_resource_fault() const {
  const auto physical = {Category::cuda_oom, Category::host_oom, Category::storage, Category::gpu_hardware,
                         Category::cuda_error};
  return role == Role::cause && std::ranges::count(physical, category) > 0;
}

int Clue::fatal_signal() const {
  const auto signals = {SIGKILL, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
  return std::ranges::count(signals, exit_signal()) > 0 ? exit_signal() : 0;
}

std::vector<int> numbers_in(std::string_view list) {
  constexpr std::size_t kMostNumbers = 256;
  static const Pattern range(R"((\d{1,7})(?:-(\d{1,7}))?)");
  std::vector<int> numbers;
  re2::StringPiece rest(list.data(), list.size());
  int from = 0;
  for (std::string to; RE2::FindAndConsume(&rest, range, &from, &to);) {
    const int last = to.empty() ? from : std::stoi(to);
    for (int number = from; number <= last && numbers.size() < kMostNumbers; ++number) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

}  // namespace meshci::triage
