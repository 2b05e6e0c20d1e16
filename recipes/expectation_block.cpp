#include <filesystem>

#include <fmt/core.h>

#include "recipes/blocks.h"

namespace meshci::recipes {
namespace {

constexpr std::int64_t kMostSteps = 1'000'000'000;

std::optional<Band> read_band(Fields& fields, const std::string& key, std::string_view unit, const char* example) {
  const auto text = fields.text(key);
  const auto band = text ? parse_band(*text, unit) : std::nullopt;
  if (text && !band) {
    fields.error(key, fmt::format("is '{}', which is not a tolerance", *text),
                 fmt::format("write it as `{}`, either half alone, or `off`", example));
  }
  return band;
}

double read_headroom(Fields& fields) {
  const std::string text = fields.text("headroom").value_or("20%");
  const auto band = parse_band(text == "off" ? "0%" : text, "%");
  if (!band || band->relative >= 1) {
    fields.error("headroom", fmt::format("is '{}', which is not a share of the device", text), "write `20%`, or `off`");
  }
  return band.value_or(Band{}).relative;
}

Tolerance read_tolerance(Fields& ci) {
  Tolerance tolerance;
  if (const Value* value = ci.value("tolerance"); value != nullptr && value->is(Value::Kind::scalar)) {
    tolerance.profile = ci.choice<Profile>("tolerance").value_or(tolerance.profile);
    return tolerance;
  }
  Fields fields = ci.section("tolerance");
  tolerance.profile = fields.choice<Profile>("profile").value_or(tolerance.profile);
  tolerance.first_loss = read_band(fields, "first_loss", "", "0.01 + 1%");
  tolerance.loss = read_band(fields, "loss", "", "0.01 + 1%");
  tolerance.grad_norm = read_band(fields, "grad_norm", "", "0.001 + 20%");
  tolerance.memory = read_band(fields, "memory", kMemoryUnit, "0.5 GiB + 3%");
  tolerance.throughput = read_band(fields, "throughput", kThroughputUnit, "100 tps + 7%");
  tolerance.warmup_steps = fields.integer("warmup_steps", 0, kMostSteps);
  tolerance.headroom = read_headroom(fields);
  tolerance.without_golden = fields.choice<WithoutGolden>("without_golden").value_or(tolerance.without_golden);
  fields.warn_of_unread_keys();
  return tolerance;
}

}  // namespace

Expectation read_expectation(Fields& ci) {
  Expectation expectation{.tolerance = read_tolerance(ci), .baseline = ci.text("baseline").value_or("")};
  const std::filesystem::path golden = std::filesystem::path(ci.text("golden").value_or("")).lexically_normal();
  if (golden.empty()) return expectation;
  // `golden accept` writes there.
  if (golden.is_absolute() || *golden.begin() == "..") {
    ci.error("golden", "is not inside the tree", "write its path from the tree's root");
    return expectation;
  }
  expectation.golden = golden;
  expectation.golden_line = std::max(ci.line_of("golden"), 1);
  return expectation;
}

}  // namespace meshci::recipes
