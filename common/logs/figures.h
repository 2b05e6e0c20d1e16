#pragma once

// Numbers with labels, as trainers print them: "loss 2.5", "lr=1e-4", "perf/max_memory_allocated_gb:56.3".

#include <optional>
#include <string_view>
#include <vector>

namespace meshci::logs {

// Each view is a part of the text that was read.
struct Figure {
  std::string_view label;  // All that stands between the number and the last number or separator.
  double value = 0;
  std::string_view digits;
  std::string_view rest;  // What follows the number, which may begin with its unit.
};

// The number that starts `text`, perhaps in quotes or in a wrapper such as "tensor(". It may be nan or inf, and may
// have commas between its thousands.
std::optional<Figure> leading_figure(std::string_view text);

std::vector<Figure> figures_in(std::string_view text);

enum class Quantity { step, epoch, loss, grad_norm, lr, memory, throughput, step_time };

// What a label stands for.
struct Meaning {
  Quantity quantity = Quantity::loss;
  int weight = 0;         // Of several figures for one quantity, the first of the highest weight is the one meant.
  std::string_view unit;  // If the label names one.
};

// A loss that weighs less may be only a part of the whole, as "aux loss" is.
constexpr int kWholeLoss = 2;

// Nothing for a label of something else, such as "val_loss" or "loss scale".
std::optional<Meaning> meaning_of(const Figure& figure);

// In GiB, tokens a second or seconds. Nothing if it has a unit that such a quantity cannot have.
std::optional<double> value_of(const Figure& figure, const Meaning& meaning);

// Whether `label` ends in these words, in any case, and with any of " _-/" between them.
bool is_labelled(std::string_view label, std::string_view name);

// members.cpp
// As written, less the key's quotes.
struct Member {
  std::string_view key;
  std::string_view value;
};

// The members at the top level of the JSON object or Python dict that starts `text`, or nothing if it is cut short. No
// strict parser would do, since both hold bare NaN.
std::optional<std::vector<Member>> members_of(std::string_view text);

// Empty if there is none. The last of two counts.
std::string_view value_at(const std::vector<Member>& members, std::string_view key);

}  // namespace meshci::logs
