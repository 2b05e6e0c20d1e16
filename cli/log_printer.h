#pragma once

#include "common/logs/lines.h"
#include "server/report/text.h"

namespace meshci::cli {

// Prints a log's lines, as text or as one JSON document.
class LogPrinter {
 public:
  LogPrinter(bool json, bool line_numbers);

  void add(const logs::Line& line);
  void flush();
  void finish();

 private:
  void add_labelled(const logs::Line& line, std::string_view text);

  bool json_;
  bool line_numbers_;
  bool to_terminal_;
  report::Style style_;
  std::string text_;
  bool started_ = false;
};

}  // namespace meshci::cli
