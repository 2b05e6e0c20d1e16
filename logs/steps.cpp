#include "logs/steps.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <limits>
#include <map>
#include <string>

#include <re2/re2.h>

namespace meshci::logs {
namespace {

constexpr auto kNowhere = std::string_view::npos;

// Also reads nan and inf, and a number in quotes, as newer versions of the Trainer print it.
std::optional<double> leading_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t'\""), text.size()));
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  // Words such as "infonce" and "nano" only begin like numbers.
  const bool is_word = !std::isfinite(number) && end != text.end() &&
                       (std::isalnum(static_cast<unsigned char>(*end)) != 0 || *end == '_');
  if (error != std::errc{} || is_word) return std::nullopt;
  return number;
}

std::optional<double> number_after(std::string_view text, std::string_view label) {
  const std::size_t at = text.find(label);
  return at == kNowhere ? std::nullopt : leading_number(text.substr(at + label.size()));
}

std::optional<std::int64_t> step_number(std::string_view text, const RE2& pattern) {
  std::int64_t number = 0;
  if (!RE2::PartialMatch({text.data(), text.size()}, pattern, &number)) return std::nullopt;
  return number;
}

std::optional<PrintedStep> automodel_step(std::string_view text) {
  static const RE2 pattern(R"(\bstep (\d+) \|)", RE2::Latin1);
  const auto loss = number_after(text, "| loss ");
  const auto number = loss && text.find("[val]") == kNowhere ? step_number(text, pattern) : std::nullopt;
  if (!number) return std::nullopt;
  return PrintedStep{{number, loss, number_after(text, "| grad_norm "), number_after(text, "| lr "),
                      number_after(text, "| mem "), number_after(text, "| tps ")}};
}

std::optional<PrintedStep> torchtitan_step(std::string_view text) {
  static const RE2 pattern(R"(\bstep: *(\d+) +loss:)", RE2::Latin1);
  const auto loss = number_after(text, " loss:");
  const auto number = loss && text.find("validate step") == kNowhere ? step_number(text, pattern) : std::nullopt;
  if (!number) return std::nullopt;
  std::string digits(text);
  std::erase(digits, ',');  // tps: 1,061
  // Pipeline ranks without the last stage have no loss, and print a negative number in its place.
  const bool is_placeholder = std::isfinite(*loss) && *loss < 0;
  PrintedStep step{{number, is_placeholder ? std::nullopt : loss, number_after(text, " grad_norm:"), std::nullopt,
                    number_after(text, " memory:"), number_after(digits, " tps:")}};
  step.comes_once = true;
  return step;
}

std::optional<PrintedStep> megatron_step(std::string_view text) {
  static const RE2 pattern(R"(\biteration +(\d+)/ *\d+ \|)", RE2::Latin1);
  const auto number = text.find("iteration ") != kNowhere ? step_number(text, pattern) : std::nullopt;
  if (!number) return std::nullopt;
  PrintedStep step{{number, number_after(text, " lm loss:"), number_after(text, " grad norm:"),
                    number_after(text, " learning rate:")}};
  // Megatron leaves a NaN out of the loss that it prints, and only counts it.
  if (number_after(text, "number of nan iterations:") > 0) step.loss = std::numeric_limits<double>::quiet_NaN();
  return step;
}

// The numbers at the top level of a JSON object or a Python dict that starts `text`. Neither json.hpp nor any strict
// parser would do: both kinds of line hold bare NaN.
std::map<std::string_view, std::optional<double>> top_level_numbers(std::string_view text) {
  std::map<std::string_view, std::optional<double>> numbers;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '{' || letter == '[') ++depth;
    if ((letter == '}' || letter == ']') && --depth == 0) return numbers;
    if (letter != '"' && letter != '\'') continue;

    const std::size_t start = ++at;
    while (at < text.size() && text[at] != letter) at += text[at] == '\\' ? 2 : 1;
    const std::size_t next = text.find_first_not_of(" \t", at + 1);
    if (depth == 1 && next != kNowhere && text[next] == ':') {
      numbers[text.substr(start, at - start)] = leading_number(text.substr(next + 1));
    }
  }
  return {};  // Cut short, so its last number may be too.
}

std::optional<PrintedStep> dictionary_step(std::string_view text) {
  const std::size_t python = text.find("{'");
  const std::size_t start = std::min({python, text.find("{\""), text.find("{ \"")});
  if (start == kNowhere) return std::nullopt;
  auto numbers = top_level_numbers(text.substr(start));
  if (!numbers.contains("loss")) return std::nullopt;

  PrintedStep step{{std::nullopt, numbers["loss"], numbers["grad_norm"],
                    numbers["lr"] ? numbers["lr"] : numbers["learning_rate"], numbers["mem"], numbers["tps"]}};
  constexpr double kLargestStep = 1e15;
  if (const auto number = numbers["step"]; number >= 0 && number < kLargestStep) {
    step.number = static_cast<std::int64_t>(*number);
    if (const auto phase = numbers[kPhaseKey]; phase >= 1 && phase <= kMostPhases)
      step.phase = static_cast<int>(*phase) - 1;
    return step;
  }
  const bool is_trainers = start == python && (numbers["epoch"] || step.lr || step.grad_norm);
  return is_trainers && step.loss ? std::optional(step) : std::nullopt;
}

// "Epoch 1:  25%|##   | 1/4 [00:00<00:00, 36.59it/s, v_num=0, train_loss=2.960]". Its length may be unknown.
std::optional<PrintedStep> lightning_step(std::string_view text) {
  static const RE2 place(R"(\bEpoch (\d{1,9}):.*?[ |](\d{1,9})(?:/\d+|/\?|it) \[(\d+:.*))", RE2::Latin1);
  static const RE2 label(R"(, (?:(?:reduced_)?train(?:ing)?[_/])?loss(?:_step)?=(.*))", RE2::Latin1);
  PrintedStep::Bar bar;
  re2::StringPiece rest;
  if (text.find("Epoch ") == kNowhere ||
      !RE2::PartialMatch({text.data(), text.size()}, place, &bar.epoch, &bar.batch, &rest) ||
      !RE2::PartialMatch(rest, label, &rest))
    return std::nullopt;
  const auto loss = leading_number({rest.data(), rest.size()});
  // A new epoch's empty bar still shows the last one's loss.
  if (!loss || bar.batch == 0) return std::nullopt;
  return PrintedStep{{.loss = loss}, bar};
}

}  // namespace

bool may_hold_step(std::string_view line) {
  return line.find("loss") != kNowhere || line.find("nan iterations") != kNowhere;
}

std::optional<PrintedStep> parse_step(std::string_view text) {
  if (!may_hold_step(text)) return std::nullopt;
  for (const auto parse : {automodel_step, torchtitan_step, megatron_step, dictionary_step, lightning_step}) {
    if (auto step = parse(text)) return step;
  }
  return std::nullopt;
}

std::optional<CountedStep> count_step(const PrintedStep& printed, int rank, bool has_phases,
                                      std::map<int, StepCount>& counts) {
  const bool are_of_bars = !counts.empty() && counts.begin()->second.batch > 0;
  if (printed.bar && !counts.empty() && !are_of_bars) return std::nullopt;
  CountedStep counted{.step = printed, .replaces_earlier = are_of_bars && !printed.bar};
  if (counted.replaces_earlier) counts.clear();
  StepCount& count = counts[rank];
  std::optional<std::int64_t>& number = counted.step.number;
  if (const auto& bar = printed.bar) {
    // It is drawn twice a step, first with the loss of the step before, and may be set to pass over steps.
    const bool goes_on = bar->epoch == count.epoch && bar->batch >= count.batch;
    number = count.unnumbered += bar->batch - (goes_on ? count.batch : 0);
    count.epoch = bar->epoch;
    count.batch = bar->batch;
    return counted;
  }
  if (!number) number = ++count.unnumbered;
  if (has_phases && (printed.comes_once ? number <= count.last : number < count.last))
    count.phase = std::min(count.phase + 1, kMostPhases - 1);
  count.last = number;
  counted.phase = count.phase;
  return counted;
}

}  // namespace meshci::logs
