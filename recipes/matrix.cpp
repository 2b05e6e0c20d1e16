#include "recipes/matrix.h"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

namespace meshci::recipes {
namespace {

using Kind = Value::Kind;

// As axes, these stand for the keys of the `ci:` block.
constexpr auto kCiKeys = name_list("nodes", "world_size", "nproc_per_node", "cluster_tag", "time", "max_steps",
                                   "local_batch_size", "ep_size");

struct Choice {
  Value name;
  std::vector<Value> overrides;
};

struct Axis {
  std::string key;
  std::string label;
  std::vector<Choice> choices;
};

// For each axis, whether the exclusion matches each choice.
using Exclusion = std::vector<std::vector<bool>>;

std::string name_of(const Choice& choice) { return choice.name.is(Kind::null) ? "null" : choice.name.text; }

Value keyed(Value value, const std::string& key) {
  value.key = std::ranges::count(kCiKeys, key) > 0 ? "ci." + key : key;
  return value;
}

std::vector<Choice> read_choices(Fields& matrix, const Value& entry, const Value& document) {
  std::vector<Choice> choices;
  for (const Value& item : entry.children) {
    if (entry.is(Kind::map)) {
      Choice& choice = choices.emplace_back(Choice{Value::scalar(item.key, true)});
      for (const Value& value : matrix.section(entry.key).section(item.key).entries())
        choice.overrides.push_back(keyed(value, value.key));
    } else if (item.is(Kind::map) || item.is(Kind::list)) {
      matrix.error(entry.key, fmt::format("holds {}, which cannot name a cell", item.describe()),
                   "name each choice: `AXIS: {NAME: {key: value}}`");
      return {};
    } else {
      choices.push_back({item, {keyed(item, entry.key)}});
    }
  }
  if (choices.empty())
    matrix.error(entry.key, "must be a list of values", fmt::format("write it like `{}: [1, 2]`", entry.key));
  const Value* replaced = document.find(entry.key);
  if (entry.is(Kind::list) && replaced != nullptr && replaced->is(Kind::map)) {
    matrix.error(entry.key, "would replace a whole section with one value",
                 fmt::format("name a key in it, like `{}.KEY: [...]`", entry.key));
  }
  const auto likely = nearest(entry.key, {kCiKeys.begin(), kCiKeys.end()});
  if (entry.is(Kind::list) && replaced == nullptr && likely && *likely != entry.key) {
    matrix.warn(ProblemCode::unread_key, entry.key, "is not a key of the recipe",
                fmt::format("did you mean {}?", *likely));
  }
  std::set<std::string> seen;
  for (const Choice& choice : choices) {
    if (!seen.insert(name_of(choice)).second)
      matrix.error(entry.key, fmt::format("has {} twice", name_of(choice)), "keep one");
  }
  return choices;
}

// An axis is labelled with the last part of its key, unless that is vague or ambiguous.
std::string label_of(const std::string& key, const Fields& matrix) {
  const auto last_part = [](const std::string& dotted) { return dotted.substr(dotted.rfind('.') + 1); };
  const std::string last = last_part(key);
  constexpr auto kVague = name_list("_target_", "name", "mode", "enable", "enabled", "type");
  const bool is_shared =
      std::ranges::count(matrix.entries(), last, [&](const Value& entry) { return last_part(entry.key); }) > 1;
  return is_shared || std::ranges::count(kVague, last) > 0 ? key : last;
}

Exclusion read_exclusion(Fields& rule, const std::vector<Axis>& axes) {
  Exclusion exclusion;
  for (const Axis& axis : axes) {
    const Value* wanted = nullptr;
    for (const Value& entry : rule.entries())
      wanted = entry.key == axis.key || entry.key == axis.label ? &entry : wanted;
    std::vector<bool>& meant = exclusion.emplace_back(axis.choices.size(), wanted == nullptr);
    if (wanted == nullptr) continue;
    for (const Value& value : wanted->is(Kind::list) ? std::span(wanted->children) : std::span(wanted, 1)) {
      const auto found =
          std::ranges::find_if(axis.choices, [&](const Choice& choice) { return choice.name.means(value); });
      if (found != axis.choices.end()) {
        meant[found - axis.choices.begin()] = true;
      } else {
        rule.error(wanted->key, fmt::format("is {}, which that axis does not have", value.describe()),
                   "name one of its values");
      }
    }
  }
  for (const Value& entry : rule.entries()) {
    if (std::ranges::any_of(axes, [&](const Axis& axis) { return entry.key == axis.key || entry.key == axis.label; }))
      continue;
    rule.error(entry.key, "is not an axis of the matrix", "name one of its axes");
  }
  return exclusion;
}

std::optional<Cell> cell_at(std::size_t index, std::size_t cells, const std::vector<Axis>& axes,
                            std::vector<Exclusion> exclusions) {
  Cell cell;
  for (std::size_t at = 0; at < axes.size(); ++at) {
    const Axis& axis = axes[at];
    cells /= axis.choices.size();
    const std::size_t chosen = index / cells % axis.choices.size();
    std::erase_if(exclusions, [&](const Exclusion& exclusion) { return !exclusion[at][chosen]; });
    cell.values.push_back({axis.label, name_of(axis.choices[chosen])});
    std::ranges::copy(axis.choices[chosen].overrides, std::back_inserter(cell.overrides));
  }
  return exclusions.empty() ? std::optional(std::move(cell)) : std::nullopt;
}

std::size_t count_values(const Value& value) {
  std::size_t count = 1 + (value.text.size() / 256);
  for (const Value& child : value.children) count += count_values(child);
  return count;
}

std::vector<Cell> expand(Fields& ci, const Value& document, const std::vector<Problem>& problems) {
  Fields matrix = ci.section("matrix");
  std::vector<Axis> axes;
  std::size_t count = 1;
  for (const Value& entry : matrix.entries()) {
    if (entry.key == "exclude") continue;
    matrix.value(entry.key);  // It warns of an axis that is given twice.
    count *= axes.emplace_back(Axis{entry.key, label_of(entry.key, matrix), read_choices(matrix, entry, document)})
                 .choices.size();
    if (count > kMaxMatrixCells || axes.size() > kMaxMatrixCells) {
      ci.error("matrix", fmt::format("has over {} cells", kMaxMatrixCells), "use fewer values, or split the recipe");
    }
    if (has_error(problems)) return {};
  }
  if (axes.empty()) return {};
  if (count * count_values(document) > kMaxMatrixValues) {
    ci.error("matrix", fmt::format("expands the recipe to over {} values", kMaxMatrixValues),
             "use fewer cells, or a smaller recipe");
    return {};
  }
  std::vector<Exclusion> exclusions;
  for (Fields& rule : matrix.sections("exclude")) exclusions.push_back(read_exclusion(rule, axes));
  if (has_error(problems)) return {};

  std::vector<Cell> cells;
  for (std::size_t index = 0; index < count; ++index) {
    if (auto cell = cell_at(index, count, axes, exclusions)) cells.push_back(std::move(*cell));
  }
  if (cells.empty())
    matrix.error("exclude", "leaves no cell", "exclude less, or skip the recipe with ci.known_issue_id");
  return cells;
}

}  // namespace

std::vector<Cell> cells_of(const Value& document, std::vector<Problem>& problems) {
  std::vector<Problem> found;
  Fields ci(document.child("ci"), "ci", found);
  std::vector<Cell> cells = expand(ci, document, found);
  std::ranges::move(found, std::back_inserter(problems));
  if (cells.empty()) cells.emplace_back();
  return cells;
}

std::string variable_of(const MatrixValue& value) {
  std::string name = "MATRIX_";
  for (const unsigned char letter : value.axis)
    name += std::isalnum(letter) != 0 ? static_cast<char>(std::toupper(letter)) : '_';
  return name;
}

}  // namespace meshci::recipes
