#pragma once

// The tolerances and the references against which a job's numbers are checked.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/core/names.h"

namespace meshci {

// How far one number may be from another. A band that is turned off is infinite.
struct Band {
  double absolute = 0;
  double relative = 0;

  double around(double size) const { return absolute + (relative * size); }
  bool operator==(const Band&) const = default;
};

// Reads "0.01 + 1%", either half alone, or "off". The absolute half must end in `unit`, so that a throughput of 0.1
// cannot be taken for 10%.
std::optional<Band> parse_band(std::string_view text, std::string_view unit);
std::string to_text(const Band& band, std::string_view unit);

// The four profiles in the middle are those that Automodel defines.
enum class Profile { usual, strict, standard, relaxed, independent, noise };
constexpr auto names_of(Profile) {
  return name_list("default", "strict", "standard", "relaxed", "independent", "noise");
}

// What happens to a job that is far from its baseline in a number that no golden file has.
enum class WithoutGolden { warn, fail, ignore };
constexpr auto names_of(WithoutGolden) { return name_list("warn", "fail", "ignore"); }

constexpr const char* kMemoryUnit = "GiB";
constexpr const char* kThroughputUnit = "tps";

// A tolerance as the user wrote it. What is unset comes from the profile.
struct Tolerance {
  Profile profile = Profile::usual;
  std::optional<Band> first_loss;
  std::optional<Band> loss;
  std::optional<Band> grad_norm;
  std::optional<Band> memory;
  std::optional<Band> throughput;
  std::optional<std::int64_t> warmup_steps;
  double headroom = 0.2;  // The share of the device that should stay free.
  WithoutGolden without_golden = WithoutGolden::fail;

  bool operator==(const Tolerance&) const = default;
};

struct Expectation {
  Tolerance tolerance;
  std::optional<std::int64_t> steps;  // How many the job is asked to run, if its recipe says.
  std::string baseline;               // Any text. Only runs with the same text are in the job's baseline.

  // The three fields below are not in the JSON form.
  std::string golden;       // Relative to the tree. It may hold {job} and {gpu}.
  int golden_line = 0;      // 0 if the recipe does not name it, so that the file is optional.
  std::string golden_text;  // As it was when the job was planned.
};

}  // namespace meshci
