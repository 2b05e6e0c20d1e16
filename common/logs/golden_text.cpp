#include "common/logs/golden_text.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/text.h"
#include "common/logs/figures.h"

namespace meshci::logs {
namespace {

using Members = std::vector<Member>;

// A step's rows in the old file, and the lines after them that are no step.
struct OldStep {
  std::vector<Members> rows;
  std::string lines_after;
};

class JsonLinesWriter {
 public:
  JsonLinesWriter(const Curves& curves, const StepLines& lines, std::string_view old) : curves_(curves), lines_(lines) {
    for (const StepField& field : kStepFields) {
      const auto has_it = [&](const Step& step) { return (step.*field.member).has_value(); };
      const auto prints_it = [&](const Curve& curve) { return std::ranges::any_of(curve, has_it); };
      if (std::ranges::any_of(curves, prints_it)) printed_.insert(field.quantity);
    }
    for (std::string* lines_after = &head_; !old.empty();) {
      const std::string_view line = trimmed(take_until(old, '\n'));
      auto members = line.starts_with('{') && line.ends_with('}') ? members_of(line) : std::nullopt;
      if (!members) continue;
      if (const auto step = StepReader().parse(line); step && step->number) {
        OldStep& known = old_[{step->phase, *step->number}];
        known.rows.push_back(std::move(*members));
        lines_after = &known.lines_after;
      } else if (!step) {
        *lines_after += fmt::format("{}\n", line);
      }
    }
  }

  std::string text() const {
    std::string text = head_;
    const Members plain = {{"step", "0"}};
    const Members& model = old_.empty() ? plain : old_.begin()->second.rows.front();
    for (int phase = 0; phase < std::ssize(curves_); ++phase) {
      for (const Step& step : curves_[phase]) {
        const auto old = old_.find({phase, step.number.value_or(0)});
        if (old == old_.end()) {
          text += row(step, phase, model, false);
          continue;
        }
        for (const Members& members : old->second.rows) text += row(step, phase, members, true);
        text += old->second.lines_after;
      }
    }
    return text;
  }

 private:
  // The key that the reader takes for each quantity. Other keys with a similar name are ordinary columns.
  static std::map<Quantity, std::pair<std::string_view, Meaning>> keys_in(const Members& members) {
    std::map<Quantity, std::pair<std::string_view, Meaning>> keys;
    for (const Member& member : members) {
      const auto meaning = meaning_of({.label = member.key});
      if (!meaning || meaning->quantity == Quantity::epoch || !value_of({.value = 1}, *meaning)) continue;
      auto& known = keys.try_emplace(meaning->quantity, member.key, *meaning).first->second;
      if (meaning->weight > known.second.weight) known = {member.key, *meaning};
    }
    return keys;
  }

  static std::optional<std::string> number_text(const Step& step, const Meaning& meaning) {
    const StepField* field = field_of(meaning.quantity);
    if (field == nullptr) return std::to_string(step.number.value_or(0));
    const auto value = step.*field->member;
    if (!value || !std::isfinite(*value)) return std::nullopt;
    return fmt::format("{}", *value / value_of({.value = 1}, meaning).value_or(1));
  }

  // The values of `members` are kept only if they are this step's own.
  std::string row(const Step& step, int phase, const Members& members, bool is_own) const {
    const auto keys = keys_in(members);
    std::vector<std::string> cells;
    const auto add = [&](std::string_view key, const std::optional<std::string>& value) {
      if (value) cells.push_back(fmt::format(R"("{}": {})", key, *value));
    };
    for (const Member& member : members) {
      const auto read = std::ranges::find(keys, member.key, [](const auto& entry) { return entry.second.first; });
      if (read != keys.end() && comes_from_run(read->first)) {
        add(member.key, number_text(step, read->second.second));
      } else if (member.key != kPhaseKey) {
        const auto printed = printed_value(lines_, {phase, step.number.value_or(0)}, member.key);
        add(member.key, printed || !is_own ? printed : std::string(member.value));
      }
    }
    for (const StepField& field : kStepFields) {
      if (!keys.contains(field.quantity)) add(field.name, number_text(step, {field.quantity, kWholeLoss}));
    }
    if (phase > 0) add(kPhaseKey, std::to_string(phase + 1));
    return fmt::format("{{{}}}\n", fmt::join(cells, ", "));
  }

  bool comes_from_run(Quantity quantity) const {
    return printed_.contains(quantity) || quantity == Quantity::step || quantity == Quantity::memory ||
           quantity == Quantity::throughput;
  }

  const Curves& curves_;
  const StepLines& lines_;
  std::set<Quantity> printed_;
  std::string head_;
  std::map<StepPlace, OldStep> old_;
};

// Whether the run's own lines give the same curves. They do not if the log is gone, or has several phases.
bool reads_as(const RunToWrite& run, const std::string& file, const std::string& json_lines) {
  const auto read = parse_curves(run.log, file, CurveOf::golden, false, run.reader);
  const auto overflows = [](const Step& step) { return !std::isfinite(step.grad_norm.value_or(0)); };
  return read && std::ranges::none_of(read->front(), overflows) && JsonLinesWriter(*read, {}, "").text() == json_lines;
}

}  // namespace

std::string golden_text(const RunToWrite& run, const std::string& file, const std::string& replaced) {
  const std::string old = curve_text(replaced, file, CurveOf::run).value_or("");
  const StepLines lines = step_lines_in(run.log, run.has_phases, run.reader);
  const std::string name = std::filesystem::path(file).filename();
  const bool is_new = trimmed(old).empty();
  const bool is_megatrons = is_new && name.starts_with("golden_values") && name.ends_with(".json");
  switch (is_megatrons ? CurveFormat::megatron : format_of(old, file)) {
    case CurveFormat::json_lines:
      return JsonLinesWriter(run.curves, lines, old).text();
    case CurveFormat::columns:
      return columns_text(curve_in(run.curves, 0), lines, old);
    case CurveFormat::megatron:
      return megatron_values_text(curve_in(run.curves, 0), lines, old);
    case CurveFormat::log:
      break;
  }
  const std::string json_lines = JsonLinesWriter(run.curves, lines, "").text();
  return !is_new && reads_as(run, file, json_lines) ? run.log : json_lines;
}

}  // namespace meshci::logs
