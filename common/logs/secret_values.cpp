#include <algorithm>
#include <filesystem>

#include <re2/re2.h>

#include "common/core/text.h"
#include "common/logs/mask.h"

namespace meshci::logs {
namespace {

// A commit's hash cannot be told from a key by its look.
bool names_an_identifier(const std::string& name) {
  static const RE2 identifier(R"((?i)(^|_)(commit|sha\d*|hash|revision|digest|version|id|uuid|devices)$)");
  return RE2::PartialMatch(name, identifier);
}

// To mask `true` or `1` would spoil a log, and hide nothing.
bool is_a_setting(const std::string& value) {
  static const RE2 setting(R"((?is).{0,3}|[\d.]{1,5}|true|false|none|null|auto|default|(en|dis)abled?)");
  std::error_code ignored;
  return RE2::FullMatch(value, setting) || (value.starts_with('/') && std::filesystem::exists(value, ignored));
}

// Names such as Qwen25Coder7BInstruct change between digits and cases too, but not so often.
bool looks_random(std::string_view run) {
  constexpr std::size_t kShortest = 16;
  const auto kind = [](unsigned char letter) {
    return std::isdigit(letter) != 0 ? 0 : std::isupper(letter) != 0 ? 1 : 2;
  };
  std::size_t changes = 0;
  for (std::size_t at = 1; at < run.size(); ++at) {
    const bool is_capitalised = kind(run[at - 1]) == 1 && kind(run[at]) == 2;
    changes += kind(run[at - 1]) != kind(run[at]) && !is_capitalised ? 1 : 0;
  }
  return run.size() >= kShortest && 4 * changes > run.size();
}

std::vector<std::string> all_matches(const std::string& value, const RE2& pattern) {
  std::vector<std::string> found;
  re2::StringPiece rest(value);
  for (std::string one; RE2::FindAndConsume(&rest, pattern, &one);) found.push_back(one);
  return found;
}

}  // namespace

// Each counts as a word of the name, so MAX_TOKENS and TOKENIZERS_PARALLELISM name no secret.
bool names_a_secret(const std::string& name) {
  static const RE2 secret(
      R"((?i)(token|secret|passw(or)?d|passphrase|(api|access|private)key|credentials?|)"
      R"((^|_)(key|keys|pass|pw|pat|auth|authorization|bearer|cookie|jwt|dsn|secrets|creds))\d*(_|$)|._pwd$)");
  static const RE2 about_one(R"((?i)_(file|path|dir|name|user|username|url|endpoint|type|mode|method|sock)$|)"
                             R"((^|_)(eos|bos|pad|unk)_token$)");
  return RE2::PartialMatch(name, secret) && !RE2::PartialMatch(name, about_one);
}

std::vector<std::string> secrets_in(const std::string& name, const std::string& value) {
  static const RE2 marked[] = {
      {R"(://[^/\s:@]*:([^/\s]+)@)", RE2::Latin1},
      {R"(://([^/\s:@]{16,})[:@])", RE2::Latin1},
      {R"re((?i)(?:token|secret|passw(?:or)?d|api[_-]?key|\bsig)["']?\s*[=:]\s*["']?([^\s&;,"']+))re", RE2::Latin1},
      {R"((?i)\b(?:bearer|basic) +([\w.+/=-]{8,}))", RE2::Latin1},
      {R"((?:^|[\s=:,"'])((?:hf_|gh[pousr]_|github_pat_|glpat-|nvapi-|sk-|xox[a-z]-|AKIA|ASIA|eyJ)[\w.-]{12,}))",
       RE2::Latin1}};
  static const RE2 runs(R"(([[:alnum:]]+))", RE2::Latin1);
  static const RE2 base64(R"([[:alnum:]+/]{32,}=*)", RE2::Latin1);
  static const RE2 one_word(R"([\w.+=-]+|(?s:.*PRIVATE KEY.*))", RE2::Latin1);
  if (is_a_setting(value)) return {};
  if (names_a_secret(name)) return {value};
  // A proxy's address may lack its scheme.
  if (lower_case(name).ends_with("_proxy") && has(value, "@") && !has(value, "://"))
    return secrets_in(name, "http://" + value);

  std::vector<std::string> secrets;
  for (const RE2& pattern : marked) std::ranges::copy(all_matches(value, pattern), std::back_inserter(secrets));
  std::erase_if(secrets, is_a_setting);
  if (value.starts_with('/') || names_an_identifier(name)) return secrets;
  if (RE2::FullMatch(value, base64) && looks_random(value)) return {value};
  for (const std::string& run : all_matches(value, runs)) {
    if (!looks_random(run)) continue;
    if (RE2::FullMatch(value, one_word)) return {value};
    secrets.push_back(run);
  }
  return secrets;
}

std::vector<std::string> secrets_in(const Variables& variables) {
  std::vector<std::string> secrets;
  for (const auto& [name, value] : variables) std::ranges::copy(secrets_in(name, value), std::back_inserter(secrets));
  return secrets;
}

}  // namespace meshci::logs
