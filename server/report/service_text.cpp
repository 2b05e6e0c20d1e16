#include "server/report/service_text.h"

#include <fmt/core.h>

#include "server/report/junit.h"
#include "server/report/phrases.h"

namespace meshci::report {

std::string tokens_text(const std::vector<Token>& tokens, Time now, Style style) {
  std::vector<std::vector<Cell>> rows;
  rows.reserve(tokens.size());
  for (const Token& one : tokens) {
    rows.push_back({{std::to_string(one.id)},
                    {one.name},
                    {std::string(name_of(one.role))},
                    {one.status_at(now)},
                    {one.expires_at ? day_text(*one.expires_at) : "never"}});
  }
  return table({"ID", "NAME", "ROLE", "STATUS", "EXPIRES"}, rows, style);
}

std::string audit_text(const std::vector<AuditEntry>& entries, Style style) {
  std::vector<std::vector<Cell>> rows;
  rows.reserve(entries.size());
  for (const AuditEntry& one : entries)
    rows.push_back({{to_iso8601(one.time)}, {one.actor}, {one.address}, {one.action}, {one.detail}});
  return table({"TIME", "WHO", "FROM", "DID", "WITH"}, rows, style);
}

std::string queue_text(bool is_paused, int running_jobs) {
  return fmt::format("The queue is {}, with {} running.\n", is_paused ? "paused" : "open",
                     counted(running_jobs, "job"));
}

std::string pruned_text(const Pruned& pruned, bool dry_run) {
  if (pruned.files.empty() && pruned.logs.empty() && pruned.bytes == 0) return "Nothing is old enough to remove.\n";
  const double mib = static_cast<double>(pruned.bytes) / (1 << 20);
  return fmt::format("{} the files of {} and the logs of {}: {}.\n", dry_run ? "Would remove" : "Removed",
                     counted(std::ssize(pruned.files), "pipeline"), counted(std::ssize(pruned.logs), "pipeline"),
                     mib < 1024 ? fmt::format("{:.1f} MiB", mib) : fmt::format("{:.1f} GiB", mib / 1024));
}

std::string badge_svg(const std::string& label, std::optional<PipelineStatus> status) {
  const std::string_view word = status ? name_of(*status) : "unknown";
  const char* colour = status == PipelineStatus::passed   ? "#1a7f37"
                       : status == PipelineStatus::failed ? "#cf222e"
                                                          : "#6e7781";
  const std::size_t left = 12 + (7 * label.size());
  const std::size_t right = 12 + (7 * word.size());
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="20" role="img"><title>{1}: {2}</title>)"
      R"(<rect width="{0}" height="20" fill="#444"/><rect x="{3}" width="{4}" height="20" fill="{5}"/>)"
      R"(<g fill="#fff" font-family="Verdana,sans-serif" font-size="11" text-anchor="middle">)"
      R"(<text x="{6}" y="14">{1}</text><text x="{7}" y="14">{2}</text></g></svg>)",
      left + right, xml_text(label), word, left, right, colour, left / 2, left + (right / 2));
}

std::string demo_text(const std::string& url, const std::string& token, const Invocation& invocation,
                      const std::string& tree) {
  return fmt::format("\n{}\nTo retry, bisect or quarantine, log in with this token:\n  {}\nIn a terminal, try:\n  {}\n",
                     url.empty() ? "For the dashboard, run:\n  " + invocation.command({"serve", tree, "--public"})
                                 : "The dashboard is at " + url + " until Ctrl-C.",
                     token, invocation.command({"report"}));
}

}  // namespace meshci::report
