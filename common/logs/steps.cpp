#include "common/logs/steps.h"

#include <algorithm>
#include <array>
#include <limits>
#include <mutex>

#include <fmt/core.h>
#include <re2/re2.h>

#include "common/core/text.h"

namespace meshci::logs {

struct StepReader::Pattern : RE2 {
  using RE2::RE2;
};

namespace {

constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

template <class... Capture>
bool matches(std::string_view text, const RE2& pattern, Capture*... captures) {
  return RE2::PartialMatch({text.data(), text.size()}, pattern, captures...);
}

bool names_loss(std::string_view text) { return has(text, "loss") || has(text, "Loss") || has(text, "LOSS"); }

std::optional<std::int64_t> whole_number(std::optional<double> value) {
  constexpr double kLargestStep = 1e15;
  if (!(value >= 0 && value < kLargestStep) || *value != std::floor(*value)) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

// Keeps the figure that a line most likely means for each quantity.
class BestFigures {
 public:
  BestFigures() = default;
  explicit BestFigures(std::string_view text) {
    for (const Figure& figure : figures_in(text)) offer(figure);
  }

  void offer(const Figure& figure) {
    const auto meaning = meaning_of(figure);
    if (!meaning) return;
    Chosen& chosen = chosen_.at(static_cast<std::size_t>(meaning->quantity));
    const auto value = meaning->weight > chosen.weight ? value_of(figure, *meaning) : std::nullopt;
    if (value) chosen = {value, meaning->weight, figure};
  }

  std::optional<double> operator[](Quantity quantity) const { return at(quantity).value; }
  const Figure& loss_figure() const { return at(Quantity::loss).figure; }
  bool has_whole_loss() const { return at(Quantity::loss).weight >= kWholeLoss; }

  PrintedStep step(StepForm form) const {
    PrintedStep step{{whole_number((*this)[Quantity::step])}, form};
    for (const StepField& field : kStepFields) step.*field.member = (*this)[field.quantity];
    return step;
  }

 private:
  struct Chosen {
    std::optional<double> value;
    int weight = -1;
    Figure figure;
  };
  const Chosen& at(Quantity quantity) const { return chosen_.at(static_cast<std::size_t>(quantity)); }

  std::array<Chosen, static_cast<std::size_t>(Quantity::step_time) + 1> chosen_;
};

std::optional<PrintedStep> framework_step(std::string_view text) {
  const BestFigures best(text);
  PrintedStep step = best.step(StepForm::framework);
  if (!best.has_whole_loss()) step.loss.reset();
  return step.number ? std::optional(step) : std::nullopt;
}

std::optional<PrintedStep> automodel_step(std::string_view text) {
  static const RE2 pattern(R"(\bstep \d+ \|)", RE2::Latin1);
  if (!has(text, "| loss ") || has(text, "[val]") || !matches(text, pattern)) return std::nullopt;
  const auto step = framework_step(text);
  return step && step->loss ? step : std::nullopt;
}

std::optional<PrintedStep> torchtitan_step(std::string_view text) {
  static const RE2 pattern(R"(\bstep: *\d+ +loss:)", RE2::Latin1);
  if (!has(text, " loss:") || has(text, "validate step") || !matches(text, pattern)) return std::nullopt;
  auto step = framework_step(text);
  if (!step || !step->loss) return std::nullopt;
  // Pipeline ranks without the last stage have no loss, and print a negative number in its place.
  if (std::isfinite(*step->loss) && *step->loss < 0) step->loss.reset();
  step->is_printed_once = true;
  return step;
}

// NeMo's lines have the same shape.
std::optional<PrintedStep> megatron_step(std::string_view text) {
  static const RE2 pattern(R"(\biteration +\d+/ *\d+ \|)", RE2::Latin1);
  static const RE2 counts_nan(R"(number of nan iterations: *[1-9])", RE2::Latin1);
  if (!has(text, "iteration ") || !matches(text, pattern)) return std::nullopt;
  auto step = framework_step(text);
  // Megatron leaves a NaN out of the loss that it prints, and only counts it.
  if (step && matches(text, counts_nan)) step->loss = kNotANumber;
  return step && (step->loss || has(text, "loss scale")) ? step : std::nullopt;
}

std::optional<PrintedStep> dictionary_step(const std::vector<Member>& members, bool is_pythons) {
  BestFigures best;
  bool has_loss_key = false;
  bool has_null_loss = false;
  bool has_other_loss = false;
  bool has_only_numbers = true;
  for (const auto& [key, value] : members) {
    auto figure = leading_figure(value);
    const auto meaning = meaning_of({.label = key});
    const bool is_loss = meaning && meaning->quantity == Quantity::loss;
    has_loss_key = has_loss_key || is_loss;
    has_null_loss = has_null_loss || (is_loss && value == "null");
    has_other_loss = has_other_loss || (figure && has(key, "loss") && (has(key, "val") || has(key, "test")));
    has_only_numbers = has_only_numbers && (figure || value == "null");
    if (!figure || !meaning) continue;
    figure->label = key;
    best.offer(*figure);
  }
  const bool has_key = !value_at(members, "loss").empty();
  PrintedStep step =
      best.step(has_key && !value_at(members, "step").empty() ? StepForm::framework : StepForm::labelled);
  // In a table of training and validation rows, null marks a row of the other kind. Among settings it is one that is
  // unset.
  step.is_null = has_null_loss && !step.loss && !has_other_loss && (step.number || has_only_numbers);
  if (step.is_null) step.loss = kNotANumber;
  if (step.number && has_loss_key) {
    const auto phase = leading_figure(value_at(members, kPhaseKey));
    if (phase && phase->value >= 1 && phase->value <= kMostPhases) step.phase = static_cast<int>(phase->value) - 1;
    if (step.form == StepForm::labelled) step.epoch = whole_number(best[Quantity::epoch]);
    return step;
  }
  if (!step.loss) return std::nullopt;
  const bool is_trainers = is_pythons && has_key && (best[Quantity::epoch] || step.lr || step.grad_norm);
  // The Trainer's last line gives the mean of all its steps as train_loss.
  step.form = is_trainers ? StepForm::framework : StepForm::unplaced;
  return step;
}

// Whether the words before a loss say that it is not that of a training step.
bool is_of_something_else(std::string_view before) {
  static const RE2 kinds(
      R"((?:^|[\s\[(|:"'])(?:(?i:val|valid|validat[a-z]+|eval|evaluat[a-z]+|sanity|best|sav(?:ed|ing)|resum[a-z]+|checkpoint)|)"
      R"(Test|[Tt]esting|TEST|test\]|test step)(?:[\s\]):,"']|$)|^wandb:|Namespace\()",
      RE2::Latin1);
  static const RE2 own_figure(R"((?i)\w+ (?:loss|acc|accuracy|ppl|time)\b)", RE2::Latin1);
  if (!matches(before, kinds)) return false;
  std::string rest(before);
  RE2::GlobalReplace(&rest, own_figure, "");
  return matches(rest, kinds);
}

// "Epoch 1:  25%|##   | 1/4 [00:00<00:00, 36.59it/s, v_num=0, train_loss=2.960]". Its length may be unknown.
const RE2& bar_pattern() {
  static const RE2 pattern(R"([ |](\d{1,9})(?:/\d+|/\?|it) \[\d+:[^\]]*\]?(.*))", RE2::Latin1);
  return pattern;
}

// Lightning and torchtune draw their bars at every step. Other bars are redrawn by the clock, so they number no step.
std::optional<PrintedStep> bar_step(std::string_view text, std::int64_t batch, PrintedStep step) {
  static const RE2 lightning(R"(\bEpoch (\d{1,9}):)", RE2::Latin1);
  static const RE2 torchtune(R"(\d\|(\d{1,9})\|Loss: )", RE2::Latin1);
  // A new epoch's empty bar still shows the last one's loss.
  if (batch == 0) return std::nullopt;
  std::int64_t number = 0;
  step.form = StepForm::bar;
  step.number.reset();
  step.batch = batch;
  if (matches(text, torchtune, &number)) {
    step.number = number;
  } else if (matches(text, lightning, &number)) {
    step.epoch = number;
  } else {
    step.form = StepForm::unplaced;
  }
  return step;
}

// Any line that labels its loss, such as "iter 7: loss 2.5" or "Epoch 3 [120/500] train_loss=0.41".
std::optional<PrintedStep> labelled_step(std::string_view text) {
  static const RE2 fraction(R"([\[(] *(\d{1,12})/ *\d+[\]) ])", RE2::Latin1);
  static const RE2 file_name(R"(^\.[a-z])", RE2::Latin1);
  std::int64_t batch = 0;
  re2::StringPiece glued;
  const bool is_bar = has(text, " [") && matches(text, bar_pattern(), &batch, &glued);
  // A line that is printed while a bar is shown is appended to the bar's text.
  if (is_bar && names_loss({glued.data(), glued.size()}) && !RE2::PartialMatch(glued, bar_pattern()))
    return labelled_step({glued.data(), glued.size()});

  const BestFigures best(text);
  const Figure& loss = best.loss_figure();
  if (!best[Quantity::loss] || is_of_something_else({text.begin(), loss.digits.begin()}) ||
      matches(loss.rest, file_name))
    return std::nullopt;
  PrintedStep step = best.step(StepForm::labelled);
  if (is_bar) return bar_step(text, batch, step);
  step.epoch = whole_number(best[Quantity::epoch]);
  if (!step.number && matches(text, fraction, &batch) && batch != step.epoch) step.number = batch;
  if (step.number) return step;
  step.form = step.epoch ? StepForm::epoch : StepForm::unplaced;
  step.number = std::exchange(step.epoch, std::nullopt);
  step.is_prose = !step.number && trimmed(loss.label).ends_with(" is");
  // On a line with no step number, a whole number is more likely a count or a setting.
  return step.number || has(loss.digits, ".") || step.has_non_finite_loss() ? std::optional(step) : std::nullopt;
}

std::optional<PrintedStep> built_in_step(std::string_view text) {
  for (const auto parse : {automodel_step, torchtitan_step, megatron_step}) {
    if (auto step = parse(text)) return step;
  }
  const std::size_t python = text.find("{'");
  const std::size_t start = std::min({python, text.find("{\""), text.find("{ \"")});
  if (start == std::string_view::npos) return labelled_step(text);
  const auto members = members_of(text.substr(start));
  // A dictionary that is cut short may have lost digits.
  if (!members) return labelled_step(text.substr(0, start));
  const auto own = dictionary_step(*members, start == python);
  if (own && own->form == StepForm::framework) return own;
  if (own && is_of_something_else(text.substr(0, start))) return std::nullopt;
  if (own && own->form != StepForm::unplaced) return own;
  // Its number may stand outside it, or its loss deeper inside.
  const auto around = labelled_step(text);
  return around && (!own || around->form >= StepForm::labelled) ? around : own;
}

std::optional<PrintedStep> project_step(std::string_view text, const RE2& pattern) {
  if (!matches(text, pattern)) return std::nullopt;  // Finding that out is several times quicker without the groups.
  std::vector<re2::StringPiece> groups(pattern.NumberOfCapturingGroups() + 1);
  pattern.Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, groups.data(),
                static_cast<int>(groups.size()));
  PrintedStep step{{}, StepForm::project};
  for (const auto& [name, index] : pattern.NamedCapturingGroups()) {
    const re2::StringPiece group = groups[index];
    if (name == "loss" && group == "null") step.loss = kNotANumber;
    auto figure = leading_figure({group.data(), group.size()});
    if (!figure) continue;
    figure->rest = {figure->digits.end(), text.end()};  // Its unit need not be in the group.
    if (name == "step") step.number = whole_number(figure->value);
    if (name == "epoch") step.epoch = whole_number(figure->value);
    if (const StepField* field = field_named(name))
      step.*field->member = value_of(*figure, {field->quantity, kWholeLoss});
  }
  return step.loss ? std::optional(step) : std::nullopt;
}

Result<void> check_pattern(const RE2& pattern) {
  const auto refuse = [&](const std::string& fault, std::string fix) {
    return fail({.message = fmt::format("the step pattern '{}' {}", pattern.pattern(), fault), .fix = std::move(fix)});
  };
  if (!pattern.ok())
    return refuse("is wrong: " + pattern.error(), "use RE2's syntax, which has no look-around and no back-references");
  for (const auto& [name, index] : pattern.NamedCapturingGroups()) {
    if (name != "step" && name != "epoch" && field_named(name) == nullptr)
      return refuse(fmt::format("names a group '{}'", name),
                    "use step, epoch, loss, grad_norm, lr, mem, tps or step_time");
  }
  if (!pattern.NamedCapturingGroups().contains("loss"))
    return refuse("has no group named loss", R"(write it as 'update (?P<step>\d+): objective (?P<loss>\S+)')");
  return {};
}

// Numbers a step across epochs. `count.unnumbered` holds the steps that came before.
std::int64_t number_in_job(const PrintedStep& printed, StepCount& count) {
  if (!printed.number && !printed.batch) return ++count.unnumbered;
  if (!printed.epoch) return printed.number.value_or(0);
  const std::int64_t epoch = std::exchange(count.epoch, *printed.epoch);
  const std::int64_t batch = std::exchange(count.batch, printed.number.value_or(printed.batch.value_or(0)));
  if (!printed.number) {
    // A bar is drawn twice a step, first with the loss of the step before, and may be set to pass over steps.
    const bool goes_on = count.epoch == epoch && count.batch >= batch;
    return count.unnumbered += count.batch - (goes_on ? batch : 0);
  }
  if (count.epoch < epoch) count.unnumbered = 0;
  if (count.epoch > epoch && count.batch < batch) count.unnumbered += batch + (count.batch == 0 ? 1 : 0);
  return count.unnumbered + count.batch;
}

}  // namespace

const StepField* field_of(Quantity quantity) {
  const auto* found = std::ranges::find(kStepFields, quantity, &StepField::quantity);
  return found == std::end(kStepFields) ? nullptr : found;
}

const StepField* field_named(std::string_view name) {
  const auto* found = std::ranges::find(kStepFields, name, &StepField::name);
  return found == std::end(kStepFields) ? nullptr : found;
}

Result<StepReader> StepReader::with(const std::vector<std::string>& patterns) {
  // The driver asks for a job's reader each time that it reads the job's output, so compiled patterns are kept.
  constexpr std::size_t kMostKept = 256;
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<const Pattern>> compiled;
  const std::lock_guard lock(mutex);
  if (compiled.size() > kMostKept) compiled.clear();
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  StepReader reader;
  for (const std::string& source : patterns) {
    auto& pattern = compiled[source];
    if (!pattern) pattern = std::make_shared<Pattern>(source, options);
    if (const auto checked = check_pattern(*pattern); !checked) return fail(checked.error());
    reader.patterns_.push_back(pattern);
  }
  return reader;
}

bool StepReader::may_hold_step(std::string_view line) const {
  const auto may_match = [&](const auto& pattern) {
    return has(line, "\x1b") || has(line, "\r") || matches(line, *pattern);
  };
  return names_loss(line) || std::ranges::any_of(patterns_, may_match);
}

std::optional<PrintedStep> StepReader::parse(std::string_view text) const {
  for (const auto& pattern : patterns_) {
    if (auto step = project_step(text, *pattern)) return step;
  }
  return names_loss(text) ? built_in_step(text) : std::nullopt;
}

std::optional<CountedStep> count_step(const PrintedStep& printed, int rank, bool has_phases,
                                      std::map<int, StepCount>& counts) {
  const StepForm best_form = counts.empty() ? StepForm::epoch : counts.begin()->second.form;
  CountedStep counted{.step = printed, .replaces_earlier = !counts.empty() && printed.form > best_form};
  if (printed.form < best_form) {
    if (!printed.has_non_finite_loss() || printed.is_prose) return std::nullopt;
    const StepCount count = counts.contains(rank) ? counts.at(rank) : StepCount();
    return CountedStep{{count.last.value_or(1), printed.loss}, count.phase};
  }
  if (counted.replaces_earlier) counts.clear();
  StepCount& count = counts[rank];
  count.form = printed.form;
  const std::int64_t number = number_in_job(printed, count);
  // A step's figures may stand on several lines, each with null for the others'.
  if (printed.is_null && number == count.last) return std::nullopt;
  if (has_phases && (printed.is_printed_once ? number <= count.last : number < count.last))
    count.phase = std::min(count.phase + 1, kMostPhases - 1);
  count.last = counted.step.number = number;
  counted.phase = count.phase;
  return counted;
}

}  // namespace meshci::logs
