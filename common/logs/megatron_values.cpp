#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include "common/core/text.h"
#include "common/logs/figures.h"
#include "common/logs/golden_text.h"

namespace meshci::logs {
namespace {

// It stands for a step at which nothing was recorded. A value that was NaN is null.
constexpr std::string_view kUnrecorded = R"("nan")";

struct KnownMetric {
  std::string_view name;
  std::optional<double> Step::* member;
  double in_unit = 1;  // How many of the file's units make one of the member's.
};
constexpr KnownMetric kKnownMetrics[] = {{"lm loss", &Step::loss},
                                         {"iteration-time", &Step::seconds},
                                         {"mem-max-allocated-bytes", &Step::mem_gib, 1 << 30},
                                         {"grad-norm", &Step::grad_norm},
                                         {"learning-rate", &Step::lr}};

struct Metric {
  std::string name;
  std::int64_t interval = 1;
  std::map<std::int64_t, std::string> values;  // As written, by step.

  const KnownMetric* known() const {
    const auto* found = std::ranges::find(kKnownMetrics, name, &KnownMetric::name);
    return found == std::end(kKnownMetrics) ? nullptr : found;
  }
};

std::optional<std::int64_t> step_in(std::string_view text) { return parse_number<std::uint32_t>(text); }

std::optional<Metric> metric_of(const Member& member) {
  const auto parts = member.value.starts_with('{') ? members_of(member.value) : std::nullopt;
  if (!parts) return std::nullopt;
  Metric metric{std::string(member.key),
                std::max<std::int64_t>(1, step_in(value_at(*parts, "step_interval")).value_or(1))};
  std::string_view values = value_at(*parts, "values");
  if (values.starts_with('[')) {
    // Older files have a list, and count the first step as 0.
    std::int64_t step = std::max<std::int64_t>(1, step_in(value_at(*parts, "start_step")).value_or(1));
    for (values = trimmed(values.substr(1, values.size() - 2)); !values.empty(); step += metric.interval)
      metric.values[step] = trimmed(take_until(values, ','));
    return metric;
  }
  const auto by_step = values.starts_with('{') ? members_of(values) : std::nullopt;
  if (!by_step) return std::nullopt;
  for (const auto& [key, value] : *by_step) {
    const auto step = step_in(key);
    if (!step || !metric.values.emplace(*step, value).second) return std::nullopt;
  }
  return metric;
}

Result<std::vector<Metric>> metrics_in(std::string_view text, const std::string& file) {
  const auto refuse = [&](std::size_t offset, std::string message) {
    const auto line = static_cast<int>(std::ranges::count(text.substr(0, offset), '\n') + 1);
    return fail(
        {file, line, std::move(message), "restore the file, or replace it with `meshci golden accept --force`"});
  };
  try {
    const auto keep_nothing = [](auto&&...) { return false; };
    std::ignore = nlohmann::json::parse(text, keep_nothing);
  } catch (const nlohmann::json::parse_error& error) {
    return refuse(error.byte - 1, "this is not whole JSON");
  } catch (const nlohmann::json::exception&) {
    return refuse(0, "this holds a number that is too large");
  }
  std::vector<Metric> metrics;
  for (const Member& member : members_of(trimmed(text)).value_or(std::vector<Member>())) {
    auto metric = metric_of(member);
    if (!metric) {
      return refuse(member.key.data() - text.data(),
                    fmt::format("'{}' does not have `values`, with one for each step's number", member.key));
    }
    metrics.push_back(std::move(*metric));
  }
  return metrics;
}

// The file's own steps stay, and a longer run adds more at the same interval.
void update_values(Metric& metric, const Curve& curve, const StepLines& lines) {
  const KnownMetric* known = metric.known();
  const std::int64_t last = metric.values.empty() ? -1 : metric.values.rbegin()->first;
  std::map<std::int64_t, std::string> values;
  for (const Step& step : curve) {
    const auto old = metric.values.find(*step.number);
    const bool is_old = old != metric.values.end();
    if (!is_old && (step.number <= last || *step.number % metric.interval != 0)) continue;
    auto value = printed_value(lines, {0, *step.number}, metric.name);
    if (known != nullptr && step.*known->member) value = fmt::format("{}", *(step.*known->member) * known->in_unit);
    // Megatron does not time the steps in which it compiles and warms up.
    const bool is_untimed = is_old && old->second == kUnrecorded && known != nullptr && known->member == &Step::seconds;
    if (value && !is_untimed) values[*step.number] = *value;
    if (is_old) values.insert(*old);
  }
  metric.values = std::move(values);
}

std::string object_text(const std::vector<std::string>& members, std::optional<std::size_t> depth) {
  if (!depth || members.empty()) return fmt::format("{{{}}}", fmt::join(members, ", "));
  const std::string margin(4 * *depth, ' ');
  return fmt::format("{{\n    {0}{1}\n{0}}}", margin, fmt::join(members, ",\n    " + margin));
}

}  // namespace

bool has_megatron_values(std::string_view text) {
  static const RE2 start(R"re(^\s*\{\s*"[^"]*"\s*:\s*\{\s*"(?:start_step|end_step|step_interval|values)")re",
                         RE2::Latin1);
  return RE2::PartialMatch({text.data(), text.size()}, start);
}

Result<Curve> parse_megatron_values(std::string_view text, const std::string& file) {
  const auto metrics = metrics_in(text, file);
  if (!metrics) return fail(metrics.error());
  std::map<std::int64_t, Step> steps;
  for (const Metric& metric : *metrics) {
    const KnownMetric* known = metric.known();
    if (known == nullptr) continue;
    for (const auto& [number, value] : metric.values) {
      if (value == kUnrecorded) continue;
      const auto figure = leading_figure(value);
      steps.try_emplace(number, Step{number}).first->second.*known->member =
          figure ? figure->value / known->in_unit : NAN;
    }
  }
  Curve curve;
  for (const auto& [number, step] : steps) {
    if (step.loss) curve.push_back(step);
  }
  return curve;
}

std::string megatron_values_text(const Curve& curve, const StepLines& lines, std::string_view old) {
  std::vector<Metric> metrics = metrics_in(old, "").value_or(std::vector<Metric>());
  const bool is_new = metrics.empty();
  for (const KnownMetric& known : kKnownMetrics) {
    const bool is_wanted = is_new || known.member == &Step::loss;
    if (is_wanted && std::ranges::count(metrics, known.name, &Metric::name) == 0)
      metrics.push_back({std::string(known.name)});
  }
  const bool is_flat = !is_new && !has(trimmed(old), "\n");
  const auto depth = [&](std::size_t level) { return is_flat ? std::nullopt : std::optional(level); };
  std::vector<std::string> members;
  for (Metric& metric : metrics) {
    update_values(metric, curve, lines);
    if (metric.values.empty()) continue;
    std::vector<std::string> values;
    values.reserve(metric.values.size());
    for (const auto& [step, value] : metric.values) values.push_back(fmt::format(R"("{}": {})", step, value));
    const std::vector<std::string> parts = {fmt::format(R"("start_step": {})", metric.values.begin()->first),
                                            fmt::format(R"("end_step": {})", metric.values.rbegin()->first),
                                            fmt::format(R"("step_interval": {})", metric.interval),
                                            R"("values": )" + object_text(values, depth(2))};
    members.push_back(fmt::format(R"("{}": {})", metric.name, object_text(parts, depth(1))));
  }
  return object_text(members, depth(0)) + (is_new || old.ends_with('\n') ? "\n" : "");
}

}  // namespace meshci::logs
