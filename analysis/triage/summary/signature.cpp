#include <algorithm>

#include <fmt/core.h>

#include "analysis/triage/rules/pattern.h"
#include "analysis/triage/summary/summary.h"

namespace meshci::triage {
namespace {

// Only the start of a message counts. Advice and sizes come later, and where a long message is cut depends on its
// numbers.
constexpr std::size_t kSignatureBytes = 160;

// Replaces counts, hosts and ids by "#". Digits stay only in names such as 'qwen3' or bfloat16.
std::string without_numbers(std::string_view message) {
  static const Pattern token(
      R"(['"][A-Za-z_][\w.]*['"]|\b_Z\w+|\b(?:b?float|u?int|fp|bf)\d+\b|[\w.:-]*\d[\w.:-]*(?: ?(?:[KMGT]i?B|bytes)\b)?)");
  static const Pattern index(R"(([._])\d+)");
  std::string text;
  for (auto found = token.groups_in(message); !found.empty(); found = token.groups_in(message)) {
    const std::string_view word = found[0];
    text += message.substr(0, word.data() - message.data());
    message.remove_prefix(word.end() - message.begin());
    static const Pattern name(R"(^(?:['"](?:\D|\d\D)*$|_Z|(?:b?float|u?int|fp|bf)\d+$))");
    std::string kept(word);
    RE2::GlobalReplace(&kept, index, R"(\1#)");
    text += name.is_in(kept) ? kept : "#";
  }
  return text + std::string(message);
}

// A fault of the machine or the scheduler has one signature, whichever job it hit.
bool is_cluster_fault(Category category) {
  return category == Category::node_failure || category == Category::preempted || category == Category::cancelled ||
         category == Category::gpu_hardware;
}

}  // namespace

std::string generalised(std::string_view message) {
  // This drops a logger's fields, and what the watchdog and the C++ runtime put before the message itself.
  static const Pattern lead(R"(^.*?(?:terminated with exception|what\(\)): +)");
  static const Pattern url_query(R"(\?\S+|\(Request ID: [^)]*\))");
  static const Pattern folders(R"((?:[\w.~+@=-]*/)+)");
  static const Pattern temporary(R"(\btmp\w{6,})");
  static const Pattern lists(R"(#(?:[, ]+#)+)");
  std::string text(message);
  RE2::Replace(&text, lead, "");
  RE2::GlobalReplace(&text, url_query, "");
  RE2::GlobalReplace(&text, folders, "");
  RE2::GlobalReplace(&text, temporary, "#");
  text = without_numbers(text);
  RE2::GlobalReplace(&text, lists, "#");
  text.resize(std::min(text.find_last_not_of(" .") + 1, kSignatureBytes));
  return text;
}

bool is_generic(const Clue& clue) {
  const auto generic = {Category::cuda_oom,   Category::host_oom,   Category::watchdog_timeout,
                        Category::cuda_error, Category::time_limit, Category::network,
                        Category::crash,      Category::numerics};
  return std::ranges::count(generic, clue.category) > 0 || is_cluster_fault(clue.category) || clue.role == Role::exit;
}

std::string signature_of(Category category, const Clue& clue, std::string_view job) {
  // A missing module or file is one bug wherever it is met. A KeyError is not.
  const auto independent_of_place = {Category::import_error, Category::environment,        Category::data_access,
                                     Category::storage,      Category::parallelism_config, Category::config_error,
                                     Category::checkpoint};
  std::string what = generalised(is_generic(clue) && !clue.gist.empty() ? clue.gist : clue.message);
  // A disk is full whichever file is being written.
  if (category == Category::storage && clue.rule != nullptr && !has(clue.gist, "ermission")) what = clue.rule->id;
  // This tells one bare AssertionError from another.
  if (clue.frame && !has(what, " ")) what += generalised(clue.frame->source);
  // Which of the waiting ranks reports first is chance, and so is where it was waiting.
  const bool has_place = clue.frame && clue.role != Role::symptom;
  std::string where = has_place ? fmt::format("{} {}", clue.frame->file, clue.frame->function) : std::string(job);
  if (is_cluster_fault(category) ||
      (std::ranges::count(independent_of_place, category) > 0 && clue.role != Role::vague))
    where.clear();

  // The hash is FNV-1a, which unlike std::hash is the same in every build.
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : fmt::format("{}\n{}\n{}", name_of(category), what, where)) {
    hash = (hash ^ byte) * 0x100000001b3;
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace meshci::triage
