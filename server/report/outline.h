#pragma once

// The morning report in words, before it is laid out for any medium.

#include <string>
#include <string_view>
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

// markdown.cpp: Text from logs, recipes and commits, made to stay text on a page that renders Markdown.

enum class Medium { text, markdown };

// For the middle of a line. It can open no link, image, tag, table cell or formula, and mentions nobody.
std::string markdown_text(std::string_view text);

std::string markdown_code(std::string_view text);

}  // namespace meshci::report
