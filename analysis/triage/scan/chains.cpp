#include <algorithm>

#include "analysis/triage/scan/scanner.h"
#include "common/core/text.h"
#include "common/logs/text.h"

namespace meshci::triage {
namespace {

constexpr std::size_t kMostEvidence = 6;

// How much one exception of a chain says about the cause.
enum class Weight { nothing, something, a_category, a_cause, a_resource_fault };

Weight weight_of(const Clue& link) {
  if (link.is_resource_fault()) return Weight::a_resource_fault;
  if (link.is_known()) return Weight::a_cause;
  if (link.lacks_detail() || link.role == Role::teardown) return Weight::nothing;
  return link.role == Role::vague ? Weight::a_category : Weight::something;
}

// Libraries raise a plain timeout, or an exception with no message, and then another that says what they were doing.
bool says_little(const Clue& link) {
  return has(link.message, "Timeout") || has(link.message, "timed out") ||
         (link.is_bare() && !has(link.message, "AssertionError"));
}

void join(Clue& whole, Clue next, bool next_names_it) {
  whole.top = next.top = next.top ? next.top : whole.top;
  std::vector<Evidence> evidence = std::move(whole.evidence);
  const std::size_t room = kMostEvidence - (next_names_it ? next.evidence.size() : 0);
  if (!next_names_it) std::ranges::copy(next.evidence, std::back_inserter(evidence));
  evidence.resize(std::min(evidence.size(), room));
  if (next_names_it) {
    std::ranges::copy(next.evidence, std::back_inserter(evidence));
    std::swap(whole, next);
    whole.first = next.first;
    whole.after_step = next.after_step;
  } else {
    whole.last = next.last;
    whole.own_lines = next.own_lines;
  }
  whole.evidence = std::move(evidence);
  whole.fatal = whole.fatal || next.fatal;
  if (!whole.stated_rank) whole.stated_rank = next.stated_rank;
  if (next.lacks_detail()) whole.blamed.insert(whole.blamed.end(), next.blamed.begin(), next.blamed.end());
  if (next.frame && (!whole.frame || (next.frame->is_own && !whole.frame->is_own))) whole.frame = next.frame;
  if (whole.frames.empty()) whole.frames = next.frames;
}

}  // namespace

void join_chain(Clue& chain, Clue next, Exception::Link link) {
  const Weight before = weight_of(chain);
  const Weight after = weight_of(next);
  // An exception that is raised while a process is being stopped does not name the failure.
  const bool was_stopped = chain.role == Role::teardown || chain.role == Role::external;
  // Code that handles an exception often expected it, and then the later exception is the real failure.
  const bool is_expected = after == Weight::a_cause && link == Exception::Link::while_handling;
  // A rank that has failed can lose its peers as it cleans up, so a symptom replaces only an error that it explains.
  const bool is_explained = next.role == Role::external || link == Exception::Link::caused || says_little(chain);
  const bool is_later_better = is_expected || (chain.rule == nullptr && (next.rule == nullptr || is_explained)) ||
                               (chain.is_bare() && next.rule != nullptr && next.category == chain.category);
  join(chain, std::move(next), !was_stopped && (after > before || (after == before && is_later_better)));
}

void join_continuation(Clue& exception, Clue next) {
  const bool is_introduced = introduces(exception, next.first);
  const std::string message = logs::shortened(exception.message + " " + next.message, 1000);
  const bool explains = next.rule != nullptr &&
                        (weight_of(next) > weight_of(exception) || (exception.rule == nullptr && !next.lacks_detail()));
  if (!explains && !is_introduced && !next.is_known()) next.evidence.clear();
  join(exception, std::move(next), explains && exception.role != Role::teardown && exception.role != Role::external);
  if (is_introduced) exception.message = message;
}

bool introduces(const Clue& exception, const Mark& next) {
  const std::size_t end = exception.message.find_last_not_of(' ');
  return end != std::string::npos && exception.message[end] == ':' && !exception.lacks_detail() &&
         next.ordinary_lines == exception.last.ordinary_lines && next.line - exception.last.line <= 2;
}

}  // namespace meshci::triage
