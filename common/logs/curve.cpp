#include "common/logs/curve.h"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>
#include <re2/re2.h>

#include "common/core/text.h"
#include "common/logs/figures.h"
#include "common/logs/golden_text.h"
#include "common/logs/input.h"
#include "common/platform/encoding.h"

namespace meshci::logs {
namespace {

// Makes one step of what several ranks print, as the store does.
class CurveBuilder {
 public:
  explicit CurveBuilder(bool has_phases) : has_phases_(has_phases) {}

  // Returns the place of the step, if it is this line that now gives its numbers.
  std::optional<StepPlace> add(const PrintedStep& printed, int rank) {
    const auto counted = count_step(printed, rank, has_phases_ && printed.phase == 0, counts_);
    if (!counted) return std::nullopt;
    if (counted->replaces_earlier)
      std::erase_if(steps_, [](const auto& entry) { return !entry.second.first.has_non_finite_loss(); });
    const Step& step = counted->step;
    const StepPlace place = {printed.phase > 0 ? printed.phase : counted->phase, *step.number};
    auto& [known, known_rank] = steps_.try_emplace(place, step, rank).first->second;
    const auto memory = std::max(known.mem_gib, step.mem_gib);
    const auto weight = [](const Step& one, int whose) {
      return std::tuple(one.has_non_finite_loss(), one.loss.has_value(), -whose);
    };
    const bool wins = weight(step, rank) >= weight(known, known_rank);
    if (wins) std::tie(known, known_rank) = std::pair(step, rank);
    known.mem_gib = memory;
    return wins ? std::optional(place) : std::nullopt;
  }

  bool has(const PrintedStep& step) const { return step.number && steps_.contains({step.phase, *step.number}); }
  // A step whose figures stand on several lines in a row does not count as repeated.
  bool repeats(const PrintedStep& step) const { return has(step) && step.number < counts_.at(0).last; }

  Curves curves() const {
    Curves curves(steps_.empty() ? 1 : steps_.rbegin()->first.first + 1);
    for (const auto& [place, entry] : steps_) curves[place.first].push_back(entry.first);
    return curves;
  }

 private:
  bool has_phases_;
  std::map<StepPlace, std::pair<Step, int>> steps_;  // Each with the rank whose loss it has.
  std::map<int, StepCount> counts_;                  // By rank.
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

// In JSON Lines nothing that was meant for a step may be passed over: a golden curve would then check fewer steps.
Result<std::optional<PrintedStep>> json_step(std::string_view line, CurveOf whose, const CurveBuilder& before,
                                             const StepReader& reader) {
  if (!is_one_object(line)) {
    return fail({.message = "this line is not one whole JSON object",
                 .fix = R"(write each step on a line of its own: {"step": 0, "loss": 2.5})"});
  }
  auto step = reader.parse(line);
  const bool is_numbered = step && (step->number || step->form == StepForm::project);
  // The Trainer's summary has a train_loss.
  if (!is_numbered && (has(line, R"("loss")") || (step && !has(line, R"("train_runtime")")))) {
    return fail({.message = "this line has a loss, and no `step` that is a number", .fix = "number the steps"});
  }
  if (!is_numbered) return std::nullopt;
  step->form = StepForm::framework;
  if (whose == CurveOf::run) return step;
  if (!step->epoch && before.repeats(*step)) {
    return fail({.message = fmt::format("step {} comes a second time", step->number.value_or(0)),
                 .fix = "keep only one run in the file"});
  }
  if (!step->loss && !before.has(*step)) step->loss = NAN;
  return step;
}

// Reads the prefix with which torchrun, PyTorch and `meshci logs` mark a rank's lines.
std::optional<int> rank_named_in(std::string_view line) {
  static const RE2 prefix(R"(\[(?:rank ?|default)(\d{1,8})\])", RE2::Latin1);
  int rank = 0;
  return RE2::PartialMatch({line.data(), line.size()}, prefix, &rank) ? std::optional(rank) : std::nullopt;
}

// Calls `visit` with the text of each step line and what CurveBuilder::add made of it.
template <class Visit>
Curves read_log_steps(std::string_view log, bool has_phases, const StepReader& reader, Visit visit) {
  CurveBuilder builder(has_phases);
  while (!log.empty()) {
    const std::string_view line = take_until(log, '\n');
    reader.for_each_step(line, [&](const PrintedStep& step, const std::string& text) {
      // A progress bar has its rank's prefix only before its first CR.
      const auto rank = rank_named_in(text);
      visit(text, builder.add(step, rank ? *rank : rank_named_in(line.substr(0, line.find('\r'))).value_or(0)));
    });
  }
  return builder.curves();
}

Result<Curves> parse_json_lines(std::string_view text, const std::string& file, CurveOf whose, bool has_phases,
                                const StepReader& reader) {
  CurveBuilder builder(has_phases);
  for (int number = 1; !text.empty(); ++number) {
    const bool is_last = !has(text, "\n");
    const std::string_view line = trimmed(take_until(text, '\n'));
    if (line.empty()) continue;
    const auto step = json_step(line, whose, builder, reader);
    const bool is_cut_short = is_last && whose == CurveOf::run && line.starts_with('{') && !line.ends_with('}');
    if (!step && !is_cut_short) return fail({file, number, step.error().message, step.error().fix});
    if (step && *step) builder.add(**step, 0);
  }
  return builder.curves();
}

// A crash or a bad copy leaves a run of zeros, where steps may have been. UTF-16 that has lost a byte may still decode,
// and each later line end then reads as U+0A00, which is no character.
Result<void> check_for_damage(std::string_view text, const std::string& file) {
  const std::size_t damage = std::min(text.find(std::string(16, '\0')), text.find("\u0A00"));
  if (damage == std::string_view::npos) return {};
  return fail({file, static_cast<int>(std::ranges::count(text.substr(0, damage), '\n') + 1),
               "this file is damaged from here on", "restore it, or copy it again"});
}

}  // namespace

Result<std::string> curve_text(std::string bytes, const std::string& file, CurveOf whose) {
  auto decoded = platform::decode_output(std::move(bytes), file);
  if (!decoded) return decoded;
  std::string text = std::move(*decoded);
  // A log that was copied from a web page has no-break spaces.
  static const RE2 no_break_space(R"(\xC2\xA0)", RE2::Latin1);
  RE2::GlobalReplace(&text, no_break_space, " ");
  if (format_of(text, file) == CurveFormat::log) return text;
  if (whose == CurveOf::golden) return platform::decode_text(std::move(text), file);
  return platform::with_lf_line_ends(std::move(text));
}

CurveFormat format_of(std::string_view text, std::string_view file) {
  if (has_megatron_values(text)) return CurveFormat::megatron;
  if (has_columns(text)) return CurveFormat::columns;
  const bool is_json = file.ends_with(".jsonl") || file.ends_with(".json") || trimmed(text).starts_with("{\"");
  return is_json ? CurveFormat::json_lines : CurveFormat::log;
}

Result<Curves> parse_curves(std::string bytes, const std::string& file, CurveOf whose, bool has_phases,
                            const StepReader& reader) {
  const auto text = curve_text(std::move(bytes), file, whose);
  if (!text) return fail(text.error());
  const auto as_one_phase = [](Curve curve) { return Curves{std::move(curve)}; };
  switch (format_of(*text, file)) {
    case CurveFormat::json_lines:
      return parse_json_lines(*text, file, whose, has_phases, reader);
    case CurveFormat::columns:
      return parse_columns(*text, file).map(as_one_phase);
    case CurveFormat::megatron:
      return parse_megatron_values(*text, file).map(as_one_phase);
    case CurveFormat::log:
      break;
  }
  if (const auto whole = check_for_damage(*text, file); !whole && whose == CurveOf::golden) return fail(whole.error());
  return read_log_steps(*text, has_phases, reader, [](const auto&...) {});
}

Result<std::string> read_curve_bytes(const std::string& path) {
  return read_whole(path, "keep only its step lines: `grep -i loss`");
}

StepLines step_lines_in(std::string_view log, bool has_phases, const StepReader& reader) {
  StepLines lines;
  read_log_steps(log, has_phases, reader, [&](const std::string& line, const std::optional<StepPlace>& place) {
    if (place) lines[*place] = line;
  });
  return lines;
}

std::optional<std::string> printed_value(const StepLines& lines, StepPlace place, std::string_view name) {
  static const RE2 json_number(R"(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?)", RE2::Latin1);
  const auto found = lines.find(place);
  if (found == lines.end()) return std::nullopt;
  const std::string_view line = found->second;
  if (const std::size_t start = line.find("{\""); start != std::string_view::npos) {
    const std::string_view value = value_at(members_of(line.substr(start)).value_or(std::vector<Member>()), name);
    return value.empty() ? std::nullopt : std::optional<std::string>(value);
  }
  for (const Figure& figure : figures_in(line)) {
    if (!is_labelled(figure.label, name) || !std::isfinite(figure.value)) continue;
    std::string digits(figure.digits);
    return RE2::FullMatch(digits, json_number) ? digits : fmt::format("{}", figure.value);
  }
  return std::nullopt;
}

}  // namespace meshci::logs
