#include "common/logs/figures.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>
#include <string>

#include "common/core/text.h"

namespace meshci::logs {
namespace {

// These take no locale, and are several times quicker than the C library's.
bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
char lowered(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + ('a' - 'A')) : letter; }
bool is_letter(char letter) { return lowered(letter) >= 'a' && lowered(letter) <= 'z'; }
bool joins_words(char letter) { return letter == '_' || letter == '/' || letter == '-'; }
bool is_in_word(char letter) { return is_letter(letter) || is_digit(letter) || joins_words(letter) || letter == '.'; }

bool ends_in(std::string_view text, std::string_view name) {
  const auto plain = [](char letter) { return joins_words(letter) ? ' ' : lowered(letter); };
  return text.size() >= name.size() && std::equal(name.rbegin(), name.rend(), text.rbegin(),
                                                  [&](char one, char other) { return plain(one) == plain(other); });
}

bool is_one_of(std::string_view word, std::span<const std::string_view> names) {
  return std::ranges::any_of(names, [&](auto name) { return word.size() == name.size() && ends_in(word, name); });
}

template <class Test>
std::string_view trailing(std::string_view text, Test test) {
  return {std::find_if_not(text.rbegin(), text.rend(), test).base(), text.end()};
}

std::string_view without_last(std::string_view text, std::size_t count) { return text.substr(0, text.size() - count); }

std::string_view without_separator(std::string_view label) {
  return label.substr(0, label.find_last_not_of(" \t:='\"[(#") + 1);
}

// The length of "6,520" or "1_000_000.5" at the start of `text`, or 0.
std::size_t grouped_length(std::string_view text) {
  const auto digits_at = [&](std::size_t at) {
    return static_cast<std::size_t>(std::find_if_not(text.begin() + at, text.end(), is_digit) - text.begin()) - at;
  };
  const std::size_t lead = digits_at(0);
  if (lead == 0 || lead > 3 || text[0] == '0') return 0;
  std::size_t end = lead;
  while (end < text.size() && (text[end] == ',' || text[end] == '_') && digits_at(end + 1) == 3) end += 4;
  if (end == lead) return 0;
  return end < text.size() && text[end] == '.' ? end + 1 + digits_at(end + 1) : end;
}

struct Name {
  std::string_view words;
  Quantity quantity;
  int weight;
};

// A name stands before any other in which it ends.
constexpr Name kNames[] = {
    {"reduced train loss", Quantity::loss, kWholeLoss},  // NeMo
    {"lm loss", Quantity::loss, kWholeLoss},             // Megatron
    {"loss train", Quantity::loss, kWholeLoss},          // LitGPT
    {"loss step", Quantity::loss, kWholeLoss},           // Lightning
    {"step loss", Quantity::loss, kWholeLoss},
    {"total loss", Quantity::loss, kWholeLoss},
    {"actor pg loss", Quantity::loss, 1},  // verl
    {"avg loss", Quantity::loss, 1},
    {"loss", Quantity::loss, kWholeLoss},
    {"grad norm", Quantity::grad_norm, 2},
    {"gradient norm", Quantity::grad_norm, 2},
    {"gradnorm", Quantity::grad_norm, 2},
    {"gnorm", Quantity::grad_norm, 2},
    {"lr", Quantity::lr, 2},
    {"learning rate", Quantity::lr, 1},
    {"max memory allocated", Quantity::memory, 1},  // verl
    {"mem max allocated", Quantity::memory, 1},     // Megatron's golden values
    {"peak memory active", Quantity::memory, 1},    // torchtune
    {"peak memory", Quantity::memory, 1},
    {"peak mem", Quantity::memory, 1},
    {"max memory", Quantity::memory, 1},
    {"max mem", Quantity::memory, 1},
    {"gpu memory", Quantity::memory, 1},
    {"gpu mem", Quantity::memory, 1},
    {"memory", Quantity::memory, 1},
    {"mem", Quantity::memory, 2},
    {"tps", Quantity::throughput, 3},
    {"tokens per second", Quantity::throughput, 2},
    {"tokens per sec", Quantity::throughput, 2},
    {"tokens/sec", Quantity::throughput, 2},
    {"tokens/s", Quantity::throughput, 2},
    {"tok/sec", Quantity::throughput, 2},
    {"tok/s", Quantity::throughput, 2},
    {"tokens per second per gpu", Quantity::throughput, 1},  // torchtune
    {"perf/throughput", Quantity::throughput, 1},            // verl
    {"step time", Quantity::step_time, 2},
    {"step timing", Quantity::step_time, 2},         // NeMo
    {"iter time", Quantity::step_time, 2},           // LitGPT
    {"iteration time", Quantity::step_time, 2},      // Megatron's golden values
    {"time per iteration", Quantity::step_time, 2},  // Megatron
    {"time per step", Quantity::step_time, 2},       // verl
    {"dt", Quantity::step_time, 1},
    {"time", Quantity::step_time, 0},
    {"global step", Quantity::step, 4},
    {"step", Quantity::step, 3},
    {"iteration", Quantity::step, 2},
    {"iter", Quantity::step, 2},
    {"batch idx", Quantity::step, 1},
    {"batch", Quantity::step, 1},
    {"epoch", Quantity::epoch, 1},
};

// Before a name, the first of these change nothing, and the others make it the name of something else.
constexpr std::string_view kOfTraining[] = {"train", "training", "trainer", "actor", "perf", "elapsed"};
constexpr std::string_view kOfOthers[] = {"val",    "valid",  "validation", "eval",   "evaluation", "test",
                                          "best",   "min",    "max",        "lowest", "previous",   "target",
                                          "per",    "micro",  "cpu",        "host",   "local",      "global",
                                          "warmup", "packet", "expected",   "data",   "every"};

struct Unit {
  std::string_view name;
  Quantity quantity;
  double size;
};

constexpr double kKibi = 1024;

// Trainers divide by 1024 and print "MB" as often as "MiB".
constexpr Unit kUnits[] = {
    {"tib", Quantity::memory, kKibi},
    {"tb", Quantity::memory, kKibi},
    {"gib", Quantity::memory, 1},
    {"gb", Quantity::memory, 1},
    {"g", Quantity::memory, 1},
    {"mib", Quantity::memory, 1 / kKibi},
    {"mb", Quantity::memory, 1 / kKibi},
    {"m", Quantity::memory, 1 / kKibi},
    {"kib", Quantity::memory, 1 / kKibi / kKibi},
    {"kb", Quantity::memory, 1 / kKibi / kKibi},
    {"bytes", Quantity::memory, 1 / kKibi / kKibi / kKibi},
    {"b", Quantity::memory, 1 / kKibi / kKibi / kKibi},
    {"k", Quantity::throughput, 1e3},
    {"m", Quantity::throughput, 1e6},
    {"us", Quantity::step_time, 1e-6},
    {"ms", Quantity::step_time, 1e-3},
    {"s", Quantity::step_time, 1},
    {"sec", Quantity::step_time, 1},
    {"seconds", Quantity::step_time, 1},
    {"min", Quantity::step_time, 60},
};

std::optional<double> size_of(std::string_view unit, Quantity quantity) {
  for (const Unit& known : kUnits) {
    if (known.quantity == quantity && is_one_of(unit, {&known.name, 1})) return known.size;
  }
  return std::nullopt;
}

// The word after a number, unless it is the next one's label.
std::string_view unit_after(std::string_view rest) {
  if (rest.starts_with(' ')) rest.remove_prefix(1);
  const auto* end = std::ranges::find_if_not(rest, [](char one) { return is_letter(one) || one == '/' || one == '%'; });
  const bool is_label = end != rest.end() && (*end == ':' || *end == '=' || *end == '_');
  return is_label ? std::string_view() : std::string_view(rest.begin(), end);
}

std::optional<Meaning> meaning_of_name(std::string_view label) {
  for (const Name& name : kNames) {
    if (!ends_in(label, name.words)) continue;
    const std::string_view before = without_last(label, name.words.size());
    if (const std::string_view glued = trailing(before, is_in_word); !glued.empty()) {
      if (joins_words(glued.back()) && is_one_of(without_last(glued, 1), kOfTraining))
        return Meaning{name.quantity, name.weight};
      continue;
    }
    const std::string_view word = trailing(before.substr(0, before.find_last_not_of(' ') + 1), is_in_word);
    if (is_one_of(word, kOfOthers)) return std::nullopt;
    const bool is_whole = word.empty() || is_one_of(word, kOfTraining);
    // The word before may be a logger's name or a unit. A name after such a word counts only if the line has no plainer
    // one.
    if (!is_whole && name.weight == 0) return std::nullopt;
    return Meaning{name.quantity, is_whole || name.quantity == Quantity::step ? name.weight : 0};
  }
  return std::nullopt;
}

// "mem (MB)", "mem_mb" or "step_timing in s", as the label and its unit.
std::pair<std::string_view, std::string_view> split_unit(std::string_view label) {
  if (const std::size_t open = label.rfind('('); label.ends_with(')') && open != std::string_view::npos)
    return {without_separator(label.substr(0, open)), without_last(label.substr(open + 1), 1)};
  const std::string_view unit = trailing(label, is_letter);
  const bool is_unit = size_of(unit, Quantity::memory) || size_of(unit, Quantity::step_time);
  if (!is_unit || unit.size() == label.size()) return {};
  label = without_last(label, unit.size() + 1);
  return {label.ends_with(" in") ? without_last(label, 3) : label, unit};
}

bool may_begin_number(std::string_view text, std::size_t at) {
  const auto is_separator = [](char letter) { return has(" \t:=[|,#", {&letter, 1}); };
  const char letter = lowered(text[at]);
  if (!is_digit(letter) && !has("-+.nita'\"", {&letter, 1})) return false;
  // What is glued to a label in brackets is its unit, as in "lr(1e-3)".
  return at == 0 || is_separator(text[at - 1]) || (text[at - 1] == '(' && (at == 1 || is_separator(text[at - 2])));
}

}  // namespace

std::optional<Figure> leading_figure(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t'\""), text.size()));
  for (const std::string_view wrapper : {"tensor([", "tensor(", "Array(", "array(", "np.float64(", "np.float32("}) {
    if (text.starts_with(wrapper)) text.remove_prefix(wrapper.size());
  }
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  std::size_t length = grouped_length(text);
  if (length > 0) {
    std::string digits(text.substr(0, length));
    std::erase_if(digits, [](char letter) { return letter == ',' || letter == '_'; });
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc{}) return std::nullopt;
  } else {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc{}) return std::nullopt;
    length = end - text.begin();
  }
  const std::string_view rest = text.substr(length);
  // Words such as "infonce" and "nano" only begin like numbers.
  if (!std::isfinite(value) && !rest.empty() && rest[0] != '.' && is_in_word(rest[0])) return std::nullopt;
  return Figure{{}, value, text.substr(0, length), rest};
}

std::vector<Figure> figures_in(std::string_view text) {
  std::vector<Figure> figures;
  std::size_t label_start = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (auto figure = may_begin_number(text, at) ? leading_figure(text.substr(at)) : std::nullopt) {
      figure->label = text.substr(label_start, at - label_start);
      label_start = at = text.size() - figure->rest.size();
      figures.push_back(*figure);
      continue;
    }
    if (has("|,;{}]", text.substr(at++, 1))) label_start = at;
  }
  return figures;
}

std::optional<Meaning> meaning_of(const Figure& figure) {
  static constexpr std::string_view kRates[] = {"tok/s", "tok/sec", "tokens/s", "tokens/sec"};
  std::string_view label = without_separator(figure.label);
  if (label.ends_with(" is")) label.remove_suffix(3);
  auto meaning = label.empty() ? std::nullopt : meaning_of_name(label);
  if (const auto [name, unit] = meaning ? decltype(split_unit(label))() : split_unit(label); !name.empty()) {
    meaning = meaning_of_name(name);
    if (meaning) meaning->unit = unit;
    // Any other is a remark, as in "loss (avg)", or a factor, as in "lr(1e-3)".
    if (meaning && !size_of(unit, meaning->quantity) && (meaning->quantity != Quantity::loss || !label.ends_with(')')))
      return std::nullopt;
  }
  const std::string_view rest = figure.rest.substr(figure.rest.starts_with('k') ? 1 : 0);
  if (!meaning && is_one_of(unit_after(rest), kRates)) return Meaning{Quantity::throughput};
  return meaning;
}

std::optional<double> value_of(const Figure& figure, const Meaning& meaning) {
  const std::string_view unit = meaning.unit.empty() ? unit_after(figure.rest) : meaning.unit;
  const auto size = size_of(unit, meaning.quantity);
  if (unit == "%") return std::nullopt;
  // A bare "time" is often the time since the start, unless it is in milliseconds.
  if (meaning.quantity == Quantity::step_time && meaning.weight == 0 && unit != "ms") return std::nullopt;
  // No GPU has so many GiB, and nothing says what else the unit is.
  if (meaning.quantity == Quantity::memory && !size && meaning.weight < 2 && figure.value > kKibi) return std::nullopt;
  // A division is exact more often: 9 ms must be 0.009 s.
  return size && *size < 1 ? figure.value / std::round(1 / *size) : figure.value * size.value_or(1);
}

bool is_labelled(std::string_view label, std::string_view name) {
  label = without_separator(label);
  return ends_in(label, name) && trailing(without_last(label, name.size()), is_in_word).empty();
}

}  // namespace meshci::logs
