#include "analysis/triage/summary/signature.h"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/triage/rules/pattern.h"

namespace meshci::triage {
namespace {

// Advice and sizes follow further on, and a long message is cut at a place that moves with its numbers.
constexpr std::size_t kTellingBytes = 160;

// Digits belong to a name such as 'qwen3' or bfloat16. Anywhere else they make a word a count, a host or an id.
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

// The machine or the scheduler did it, and so it is one matter whichever job it hit.
bool is_the_clusters(Category category) {
  return category == Category::node_failure || category == Category::preempted || category == Category::cancelled ||
         category == Category::gpu_hardware;
}

}  // namespace

std::string generalised(std::string_view message) {
  // A logger's fields, and what the watchdog and C++'s runtime put before the message itself.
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
  text.resize(std::min(text.find_last_not_of(" .") + 1, kTellingBytes));
  return text;
}

bool is_generic(const Clue& clue) {
  const auto generic = {Category::cuda_oom,   Category::host_oom,   Category::watchdog_timeout,
                        Category::cuda_error, Category::time_limit, Category::network,
                        Category::crash,      Category::numerics};
  return std::ranges::count(generic, clue.category) > 0 || is_the_clusters(clue.category) || clue.role == Role::exit;
}

std::string signature_of(Category category, const Clue& clue, std::string_view job) {
  // A missing module or file is one bug wherever it is met. A KeyError is not.
  const auto placeless = {Category::import_error, Category::environment,        Category::data_access,
                          Category::storage,      Category::parallelism_config, Category::config_error,
                          Category::checkpoint};
  std::string what = generalised(is_generic(clue) && !clue.gist.empty() ? clue.gist : clue.message);
  // A disk is full whichever file is being written.
  if (category == Category::storage && clue.rule != nullptr && !has(clue.gist, "ermission")) what = clue.rule->id;
  if (clue.frame && !has(what, " ")) what += generalised(clue.frame->source);  // A bare AssertionError, for one.
  // Which of the waiting ranks reports first is chance, and so is where it was waiting.
  const bool has_place = clue.frame && clue.role != Role::symptom;
  std::string where = has_place ? fmt::format("{} {}", clue.frame->file, clue.frame->function) : std::string(job);
  if (is_the_clusters(category) || (std::ranges::count(placeless, category) > 0 && clue.role != Role::vague))
    where.clear();

  // FNV-1a: unlike std::hash, it is the same in every build.
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : fmt::format("{}\n{}\n{}", name_of(category), what, where)) {
    hash = (hash ^ byte) * 0x100000001b3;
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace meshci::triage
