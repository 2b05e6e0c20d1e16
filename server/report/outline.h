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
  std::string link;  // It follows the text. No log or commit can have set it, so it may be a real link.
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

Item incident_item(const Pipeline& pipeline, const MorningIncident& entry, const Invocation& invocation);

// Of the jobs whose last attempt has this signature, the one that costs least. Null if there is none.
const Job* cheapest_failure(const Pipeline& pipeline, const std::string& signature);

std::string detail_markdown(const Detail& detail);

// markdown.cpp: Text from logs, recipes and commits, made to stay text on a page that renders Markdown.

enum class Medium { text, markdown };

// For the middle of a line. It can open no link, image, tag, table cell or formula, mentions nobody, and refers to no
// issue.
std::string markdown_text(std::string_view text);

std::string markdown_code(std::string_view text);

// A link if it is an HTTP or HTTPS address, and otherwise text.
std::string markdown_link(std::string_view url);

// For an issue's title, which shows escapes as they are. It mentions nobody, and refers to no issue.
std::string title_text(std::string_view text);

}  // namespace meshci::report
