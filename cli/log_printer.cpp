#include "cli/log_printer.h"

#include <fmt/core.h>

#include "cli/console.h"
#include "common/logs/text.h"
#include "server/report/pipeline_documents.h"

namespace meshci::cli {

LogPrinter::LogPrinter(bool json, bool line_numbers)
    : json_(json),
      line_numbers_(line_numbers),
      to_terminal_(::isatty(STDOUT_FILENO) != 0),
      style_(style_for(STDOUT_FILENO)) {}

void LogPrinter::add(const logs::Line& line) {
  if (json_) {
    text_ += std::exchange(started_, true) ? ",\n" : "{\"lines\": [\n";
    text_ += report::to_json(report::log_line(line), report::Layout::one_line);
  } else if (to_terminal_) {
    // A job's escape sequences could do anything to a terminal. A pipe gets the bytes as they were printed.
    std::string shown;
    logs::for_each_segment(line.text,
                           [&](const std::string& segment) { shown += (shown.empty() ? "" : " ") + segment; });
    add_labelled(line, shown);
  } else {
    add_labelled(line, line.text);
  }
  if (text_.size() > 65536) flush();
}

void LogPrinter::flush() { print(std::exchange(text_, {})); }

void LogPrinter::finish() {
  if (json_) text_ += started_ ? "\n]}\n" : "{\"lines\": []}\n";
  flush();
}

void LogPrinter::add_labelled(const logs::Line& line, std::string_view text) {
  if (line_numbers_) text_ += fmt::format("{:>6} ", line.number);
  text_ += style_.paint(report::Tone::faint, logs::label_of(line));
  text_.append(" ").append(text).append("\n");
}

}  // namespace meshci::cli
