#include "server/service/payloads.h"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

namespace meshci::service {
namespace {

template <class Payload>
std::string stored_again(const std::string& stored) {
  return task_with(payload_of<Payload>({.payload = stored}), "").payload;
}

// A task may wait in the outbox across an upgrade. These are in the form that schema 6 has.
TEST(Payloads, KeepEveryFieldOfAReleasedTask) {
  const std::pair<std::string (*)(const std::string&), const char*> cases[] = {
      {stored_again<DueSchedule>, R"({"due":"2026-12-01T02:00:00.000Z","key":"p nightly"})"},
      {stored_again<FollowUp>, R"({"pipeline":"12"})"},
      {stored_again<PullEvent>, R"({"actor":"a","actor_id":"9","commit":"c","kind":"renewal","number":"7"})"},
      {stored_again<StatusToPost>,
       R"({"base":"main","branch":"b","commit":"c","description":"d","state":"failed","url":"u"})"},
      {stored_again<CommentToPost>, R"({"base":"main","commit":"c","number":"7","text":"t"})"},
      {stored_again<Notice>, R"({"event":"owner","owner":"o","receiver":"r","report":"{}","subject":"s","text":"t"})"},
  };
  for (const auto& [again, stored] : cases) {
    const auto before = nlohmann::json::parse(stored);
    const auto after = nlohmann::json::parse(again(stored));
    for (const auto& field : before.items()) EXPECT_EQ(after.at(field.key()), field.value()) << stored;
  }
}

}  // namespace
}  // namespace meshci::service
