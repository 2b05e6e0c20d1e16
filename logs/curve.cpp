#include "logs/curve.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <re2/re2.h>

#include "core/text.h"
#include "logs/columns.h"
#include "logs/encoding.h"
#include "logs/input.h"
#include "logs/steps.h"
#include "logs/text.h"

namespace meshci::logs {
namespace {

// Makes one step of what several ranks print, as the store does.
class CurveBuilder {
 public:
  explicit CurveBuilder(bool has_phases) : has_phases_(has_phases) {}

  void add(const PrintedStep& printed, int rank) {
    const auto counted = count_step(printed, rank, has_phases_ && printed.phase == 0, counts_);
    if (!counted) return;
    if (counted->replaces_earlier) steps_.clear();
    const Step& step = counted->step;
    const int phase = printed.phase > 0 ? printed.phase : counted->phase;
    auto& [known, known_rank] = steps_.try_emplace({phase, *step.number}, step, rank).first->second;
    const auto memory = std::max(known.mem_gib, step.mem_gib);
    const auto weight = [](const Step& one, int whose) {
      return std::tuple(one.has_non_finite_loss(), one.loss.has_value(), -whose);
    };
    if (weight(step, rank) >= weight(known, known_rank)) std::tie(known, known_rank) = std::pair(step, rank);
    known.mem_gib = memory;
  }

  bool has(const PrintedStep& step) const { return step.number && steps_.contains({step.phase, *step.number}); }
  // As against a step whose figures stand on several lines in a row.
  bool repeats(const PrintedStep& step) const { return has(step) && step.number < counts_.at(0).last; }

  Curves curves() const {
    Curves curves(steps_.empty() ? 1 : steps_.rbegin()->first.first + 1);
    for (const auto& [place, entry] : steps_) curves[place.first].push_back(entry.first);
    return curves;
  }

 private:
  bool has_phases_;
  // By phase and number, each with the rank whose loss it has.
  std::map<std::pair<int, std::int64_t>, std::pair<Step, int>> steps_;
  std::map<int, StepCount> counts_;  // By rank.
};

bool is_one_object(std::string_view line) {
  int depth = 0;
  bool is_quoted = false;
  for (std::size_t at = 0; at < line.size() && line.starts_with('{'); ++at) {
    if (line[at] == '\\')
      ++at;
    else if (line[at] == '"')
      is_quoted = !is_quoted;
    else if (!is_quoted && line[at] == '{')
      ++depth;
    else if (!is_quoted && line[at] == '}' && --depth == 0)
      return at + 1 == line.size();
  }
  return false;
}

// In JSON Lines nothing that was meant for a step may be passed over: a golden curve would then ask for less.
Result<std::optional<PrintedStep>> json_step(std::string_view line, CurveOf whose, const CurveBuilder& before) {
  if (!is_one_object(line)) {
    return fail({.message = "this line is not one whole JSON object",
                 .fix = R"(write each step on a line of its own: {"step": 0, "loss": 2.5})"});
  }
  auto step = parse_step(line);
  if (!step && line.find(R"("loss")") != std::string_view::npos) {
    return fail({.message = "this line has a loss, and no `step` that is a number", .fix = "number the steps"});
  }
  if (!step || whose == CurveOf::run) return step;
  if (before.repeats(*step)) {
    return fail({.message = fmt::format("step {} comes a second time", step->number.value_or(0)),
                 .fix = "keep only one run in the file"});
  }
  if (!step->loss && !before.has(*step)) step->loss = NAN;  // pandas writes NaN as null.
  return step;
}

// As torchrun, PyTorch and `meshci logs` mark a rank's lines.
int rank_named_in(std::string_view line) {
  static const RE2 prefix(R"(\[(?:rank ?|default)(\d{1,8})\])", RE2::Latin1);
  int rank = 0;
  RE2::PartialMatch({line.data(), line.size()}, prefix, &rank);
  return rank;
}

std::string as_lines(std::string bytes) {
  std::string text = to_utf8(std::move(bytes));
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

}  // namespace

Result<Curves> parse_curves(std::string bytes, const std::string& file, CurveOf whose, bool has_phases) {
  const std::string text = as_lines(std::move(bytes));
  if (has_columns(text)) return parse_columns(text, file).map([](Curve curve) { return Curves{std::move(curve)}; });
  const bool is_json = file.ends_with(".jsonl") || file.ends_with(".json") || trimmed(text).starts_with("{\"");
  CurveBuilder builder(has_phases);
  int number = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view whole = rest.substr(0, rest.find('\n'));
    const bool is_cut = whole.size() == rest.size();
    rest.remove_prefix(std::min(whole.size() + 1, rest.size()));
    ++number;
    const std::string_view line = trimmed(whole);
    if (!is_json) {
      if (!may_hold_step(line)) continue;
      for_each_segment(line, [&](const std::string& segment) {
        if (const auto step = parse_step(segment)) builder.add(*step, has_phases ? rank_named_in(line) : 0);
      });
    } else if (!line.empty()) {
      const auto step = json_step(line, whose, builder);
      const bool is_cut_short = is_cut && whose == CurveOf::run && line.starts_with('{') && !line.ends_with('}');
      if (!step && !is_cut_short) {
        return fail({file, number, step.error().message, step.error().fix});
      }
      if (step && *step) builder.add(**step, 0);
    }
  }
  return builder.curves();
}

Result<std::string> read_curve_bytes(const std::string& path) {
  return read_whole(path, "keep only its step lines: `grep loss`");
}

std::string curves_text(const Curves& curves, const std::string& replaced) {
  if (const std::string old = as_lines(replaced); has_columns(old)) return columns_text(curve_in(curves, 0), old);
  std::string text;
  for (std::size_t phase = 0; phase < curves.size(); ++phase) {
    for (const Step& step : curves[phase]) {
      text += fmt::format(R"({{"step": {})", step.number.value_or(0));
      for (const auto& [name, field] : kStepFields) {
        if (const auto value = step.*field; value && std::isfinite(*value))
          text += fmt::format(R"(, "{}": {})", name, *value);
      }
      text += phase == 0 ? "}\n" : fmt::format(", \"{}\": {}}}\n", kPhaseKey, phase + 1);
    }
  }
  return text;
}

}  // namespace meshci::logs
