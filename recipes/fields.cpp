#include "recipes/fields.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/time.h"

namespace meshci::recipes {
namespace {

using Kind = Value::Kind;

std::size_t edit_distance(const std::string& from, const std::string& to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

Fields::Fields(const Value* map, std::string path, std::vector<Problem>& problems)
    : map_(map), path_(std::move(path)), problems_(&problems) {}

const Value* Fields::value(const std::string& key) {
  const bool is_first_time = asked_.insert(key).second;
  const Value* found = map_ == nullptr ? nullptr : map_->child(key);
  if (is_first_time && found != nullptr && found->replaced_line > 0) {
    warn(ProblemCode::doubtful_value, key, fmt::format("is also set on line {}, which is lost", found->replaced_line),
         "keep one of them");
  }
  return found == nullptr || found->is(Kind::null) ? nullptr : found;
}

std::optional<std::string> Fields::text(const std::string& key) {
  const Value* found = value(key);
  if (found == nullptr) return std::nullopt;
  if (!found->is(Kind::scalar)) return wrong_type(*found, "text", "\"...\"");
  return found->text;
}

std::string Fields::required_text(const std::string& key) {
  if (value(key) == nullptr) error(key, "is missing", "add it");
  return text(key).value_or("");
}

std::optional<std::int64_t> Fields::integer(const std::string& key, std::int64_t least, std::int64_t most) {
  const Value* found = value(key);
  if (found == nullptr) return std::nullopt;
  const auto number = found->as_integer();
  if (number && *number >= least && *number <= most) return number;
  return wrong_type(*found, number ? fmt::format("from {} to {}", least, most) : "a whole number", "2");
}

std::optional<int> Fields::count(const std::string& key, int most) {
  const auto number = integer(key, 1, most);
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

std::optional<double> Fields::positive_number(const std::string& key) {
  const Value* found = value(key);
  if (found == nullptr) return std::nullopt;
  const auto number = found->as_number();
  if (number && std::isfinite(*number) && *number > 0) return number;
  return wrong_type(*found, "a number above 0", "80");
}

std::optional<bool> Fields::flag(const std::string& key) {
  const Value* found = value(key);
  if (found == nullptr) return std::nullopt;
  if (const auto state = found->as_flag()) return state;
  return wrong_type(*found, "true or false", "true");
}

std::optional<std::chrono::seconds> Fields::duration(const std::string& key) {
  const Value* found = value(key);
  if (found == nullptr) return std::nullopt;
  const auto time = parse_slurm_time(found->text);
  if (!time || time->count() == 0 || *time > std::chrono::days(365)) {
    return wrong_type(*found, "a time as HH:MM:SS, from a second to a year", "\"00:30:00\"");
  }
  if (found->as_integer()) {
    warn(ProblemCode::doubtful_value, key,
         fmt::format("is a bare number, which means minutes: {}", to_short_text(*time)), "write it as HH:MM:SS");
  }
  return time;
}

std::vector<std::string> Fields::texts(const std::string& key) {
  const Value* found = value(key);
  if (found == nullptr) return {};
  if (found->is(Kind::scalar)) return {found->text};
  const auto is_text = [](const Value& item) { return item.is(Kind::scalar); };
  if (!found->is(Kind::list) || !std::ranges::all_of(found->children, is_text)) {
    wrong_type(*found, "a list that holds only text", R"(["a", "b"])");
    return {};
  }
  std::vector<std::string> items;
  std::ranges::transform(found->children, std::back_inserter(items), &Value::text);
  return items;
}

Fields Fields::section(const std::string& key) {
  const Value* found = value(key);
  if (found != nullptr && !found->is(Kind::map)) {
    wrong_type(*found, "a map", "{key: value}");
    found = nullptr;
  }
  return {found, path_of(key), *problems_};
}

std::vector<Fields> Fields::sections(const std::string& key) {
  const Value* found = value(key);
  if (found == nullptr) return {};
  const auto is_map = [](const Value& item) { return item.is(Kind::map); };
  if (!found->is(Kind::list) || !std::ranges::all_of(found->children, is_map)) {
    wrong_type(*found, "a list of maps", "[{key: value}]");
    return {};
  }
  std::vector<Fields> items;
  items.reserve(found->children.size());
  for (const Value& item : found->children) items.emplace_back(&item, path_of(key) + "[]", *problems_);
  return items;
}

std::optional<std::size_t> Fields::choice(const std::string& key, std::span<const std::string_view> options) {
  const Value* found = value(key);
  if (found == nullptr) return std::nullopt;
  const auto chosen = std::ranges::find(options, found->text);
  if (chosen != options.end()) return chosen - options.begin();
  const std::string likely = nearest(found->text, {options.begin(), options.end()}).value_or(std::string(options[0]));
  return wrong_type(*found, fmt::format("one of {}", fmt::join(options, ", ")), likely);
}

std::span<const Value> Fields::entries() const {
  return map_ == nullptr ? std::span<const Value>() : std::span(map_->children);
}

int Fields::line_of(const std::string& key) const {
  if (map_ == nullptr) return 1;
  const Value* found = map_->child(key);
  return std::max(found != nullptr && found->line > 0 ? found->line : map_->line, 1);
}

void Fields::error(const std::string& key, const std::string& complaint, std::string fix) {
  problems_->push_back({ProblemCode::invalid_recipe, Severity::error, fmt::format("{} {}", path_of(key), complaint),
                        line_of(key), std::move(fix)});
}

void Fields::warn(ProblemCode code, const std::string& key, const std::string& complaint, std::string fix) {
  problems_->push_back(
      {code, Severity::warning, fmt::format("{} {}", path_of(key), complaint), line_of(key), std::move(fix)});
}

void Fields::warn_of_unread_keys() {
  for (const Value& entry : entries()) {
    if (asked_.contains(entry.key)) continue;
    const auto likely = nearest(entry.key, asked_);
    warn(ProblemCode::unread_key, entry.key, "is not a key that meshci reads",
         likely ? fmt::format("did you mean {}?", *likely) : "remove it");
  }
}

std::string Fields::path_of(const std::string& key) const { return path_.empty() ? key : path_ + "." + key; }

std::nullopt_t Fields::wrong_type(const Value& found, const std::string& wanted, const std::string& example) {
  error(found.key, fmt::format("must be {}, but is {}", wanted, found.describe()),
        fmt::format("write it like `{}: {}`", found.key, example));
  return std::nullopt;
}

Result<void> first_error(const std::vector<Problem>& problems, const std::string& file) {
  const auto found = std::ranges::find(problems, Severity::error, &Problem::severity);
  if (found == problems.end()) return {};
  return fail({file, found->line, found->message, found->fix});
}

Problem to_problem(const InputError& error) {
  return {ProblemCode::invalid_recipe, Severity::error, error.message, std::max(error.line, 1),
          error.fix.empty() ? "repair or remove it" : error.fix};
}

std::optional<std::string> nearest(const std::string& word, const std::set<std::string>& candidates) {
  std::optional<std::string> best;
  std::size_t least = std::min(3 + (word.size() / 8), (word.size() + 1) / 2);
  for (const std::string& candidate : candidates) {
    if (std::max(word.size(), candidate.size()) - std::min(word.size(), candidate.size()) >= least) continue;
    if (const std::size_t distance = edit_distance(word, candidate); distance < least) {
      least = distance;
      best = candidate;
    }
  }
  return best;
}

}  // namespace meshci::recipes
