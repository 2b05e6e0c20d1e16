#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/core/diagnosis.h"
#include "common/core/history.h"
#include "server/report/text.h"

namespace meshci::report {

// Indented lines, each behind a faint label.
class Labelled {
 public:
  explicit Labelled(Style style) : style_(style) {}

  void add(std::string_view label, std::string_view value);
  void add_cause(const Diagnosis& diagnosis);
  // Adds the log lines that show the cause, and those that were set aside as symptoms.
  void add_evidence(const Diagnosis& diagnosis);
  void add_incident(const Incident& incident);
  void add_contrast(const Review& review, const Job& job);
  void add_problems(const JobPlan& job);

  const std::string& text() const { return text_; }

 private:
  Style style_;
  std::string text_;
};

// "a, b, c and 17 others"
std::string some_of(const std::vector<std::string>& names);

// What `meshci triage` says of one file.
std::string triaged_text(const std::string& file, const Diagnosis& diagnosis, Style style);

std::string retriaged_text(const std::vector<Retriaged>& attempts, bool dry_run, Style style);

}  // namespace meshci::report
