#pragma once

// The morning report in words, before it is laid out for any medium.

#include <string>
#include <vector>

#include "common/core/morning.h"
#include "server/report/pipeline_text.h"

namespace meshci::report {

struct Detail {
  std::string label;
  std::string text;
  bool is_command = false;
};

struct Item {
  std::vector<std::string> jobs;
  std::vector<std::string> owners;
  std::string title;
  std::vector<Detail> details;
};

struct Section {
  std::string key;  // The key of its list in the JSON form.
  std::string heading;
  Tone tone = Tone::plain;
  std::vector<Item> items;
};

// Only the sections that have something to say, the most urgent first.
std::vector<Section> outline_of(const Morning& morning, const Invocation& invocation);

}  // namespace meshci::report
