// A notice, in the form that each channel takes.

#include <ctime>

#include <fmt/chrono.h>
#include <nlohmann/json.hpp>

#include "common/core/json.h"
#include "common/core/text.h"
#include "common/logs/text.h"
#include "common/platform/clock.h"
#include "server/service/digest.h"
#include "server/service/task_error.h"
#include "server/service/tasks.h"

namespace meshci::service {
namespace {

constexpr std::size_t kSlackBytes = 12'000;

// The last line stays, since that is where a notice has its link.
std::string within_slacks_limit(const std::string& text) {
  if (text.size() <= kSlackBytes) return text;
  const std::size_t last = text.rfind('\n', text.size() - 2);
  const std::string end = last == std::string::npos ? "" : logs::shortened(text.substr(last), kSlackBytes / 4);
  return logs::shortened(text, kSlackBytes - end.size()) + end;
}

// Slack finds mentions in <...>. Other chat servers that take its webhooks also find a bare @channel, so a word
// joiner follows each @.
std::string slack_body(const Notice& notice) {
  std::string text = notice.text;
  constexpr std::pair<const char*, const char*> kSpecial[] = {
      {"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"@", "@\u2060"}};
  for (const auto& [special, written] : kSpecial) text = replace_all(std::move(text), special, written);
  return to_text(Json{{"text", within_slacks_limit(text)}, {"mrkdwn", false}, {"unfurl_links", false}});
}

std::string webhook_body(const TaskContext& context, const Notice& notice) {
  return to_text(Json{{"event", notice.event},
                      {"project", context.project.name},
                      {"owner", notice.owner.empty() ? Json() : Json(notice.owner)},
                      {"subject", notice.subject},
                      {"text", notice.text},
                      {"report", notice.report.empty() ? Json() : Json::parse(notice.report)}});
}

// Returns RFC 2047's encoded words, each of whole characters.
std::string encoded_subject(std::string_view subject) {
  std::string words;
  while (!subject.empty()) {
    std::size_t size = std::min<std::size_t>(subject.size(), 39);
    while (size > 1 && size < subject.size() && (subject[size] & 0xC0) == 0x80) --size;
    words += fmt::format("{}=?UTF-8?B?{}?=", words.empty() ? "" : "\r\n ", base64(subject.substr(0, size)));
    subject.remove_prefix(size);
  }
  return words;
}

// All that comes from logs and recipes is in base64, so it can neither add a header nor end the message.
std::string mail_of(const TaskContext& context, const Notice& notice, const std::string& to, const std::string& id) {
  const Smtp& smtp = context.config.smtp.value();
  std::string mail = fmt::format(
      "Date: {:%a, %d %b %Y %H:%M:%S} +0000\r\nFrom: {}\r\nTo: {}\r\nMessage-ID: <{}{}>\r\nSubject: {}\r\n"
      "Auto-Submitted: auto-generated\r\nMIME-Version: 1.0\r\nContent-Type: text/plain; charset=UTF-8\r\n"
      "Content-Transfer-Encoding: base64\r\n\r\n",
      fmt::gmtime(std::chrono::system_clock::to_time_t(context.task.created_at)), smtp.from, to, id,
      smtp.from.substr(smtp.from.find('@')), encoded_subject(logs::shortened(logs::shown_text(notice.subject), 200)));
  const std::string body = base64(notice.text);
  for (std::size_t at = 0; at < body.size(); at += 76) mail += body.substr(at, 76) + "\r\n";
  return mail;
}

Receiver receiver_of(const TaskContext& context, const Notice& notice) {
  std::vector<Receiver> all = context.project.team;
  for (const auto& [owner, receivers] : context.project.owners)
    all.insert(all.end(), receivers.begin(), receivers.end());
  const auto found = std::ranges::find(all, notice.receiver, &Receiver::id);
  if (found == all.end()) throw TaskError("its receiver is no longer in the configuration");
  return *found;
}

}  // namespace

void deliver_notice(const TaskContext& context, const Notice& notice) {
  const Receiver receiver = receiver_of(context, notice);
  // The id is the same on every try, so that the receiver can drop a repeat.
  const std::string id = sha256(context.task.key + to_iso8601(context.task.created_at)).substr(0, 32);
  if (receiver.channel == Channel::email) {
    const Smtp& smtp = context.config.smtp.value();
    const WebReply reply =
        send_mail(smtp, receiver.address, mail_of(context, notice, receiver.address, id), context.hub.is_stopping);
    if (reply.ok()) return;
    const std::string why = fmt::format("sending mail: {} {}", reply.status, reply.body);
    if (reply.status >= 550) throw TaskError(why);  // A lower code may go away with another password.
    throw EnvironmentError(why);
  }
  const WebReply reply =
      call({.method = "POST",
            .url = receiver.address,
            .headers = {"Idempotency-Key: " + id},
            .body = receiver.channel == Channel::slack ? slack_body(notice) : webhook_body(context, notice),
            .gives_up = &context.hub.is_stopping,
            .ca_file = context.config.ca_file});
  if (!reply.ok()) throw_for("calling the webhook", reply, platform::now());
}

}  // namespace meshci::service
