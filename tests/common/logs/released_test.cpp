// An agent can be older than the driver that reads it. tests/store/released has spools that real agents wrote.

#include <cstring>
#include <set>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "common/core/json.h"
#include "common/logs/spool.h"

namespace meshci::logs {
namespace {

constexpr std::size_t kHeadBytes = 32;

struct Record {
  std::string kind;
  std::string body;
};

// As docs/architecture.md has the bytes, and with none of the reader's code.
std::vector<Record> records_in(std::string_view bytes) {
  std::vector<Record> records;
  for (std::uint32_t size = 0; !bytes.empty(); bytes.remove_prefix(size)) {
    std::uint16_t name_size = 0;
    std::memcpy(&size, &bytes[4], sizeof size);
    std::memcpy(&name_size, &bytes[10], sizeof name_size);
    const std::string_view rest = bytes.substr(kHeadBytes, size - kHeadBytes);
    records.push_back({std::string(rest.substr(0, name_size)), std::string(rest.substr(name_size))});
  }
  return records;
}

void expect_whole(const Record& record, const Event& event) {
  EXPECT_EQ(name_of(event.kind()), record.kind);
  if (const auto* output = std::get_if<Output>(&event.fact)) {
    EXPECT_EQ(output->lines, record.body);
    return;
  }
  for (const Json& change : Json::diff(Json::parse(record.body), Json::parse(encode_fact(event.fact))))
    EXPECT_EQ(change["op"], "add") << record.body;
}

TEST(Spool, ReadsEveryRecordOfEveryReleaseWhole) {
  std::set<std::string> kinds;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(MESHCI_RELEASED)) {
    if (entry.path().extension() != ".spool") continue;
    SCOPED_TRACE(entry.path());
    const std::vector<Record> records = records_in(platform::read_file(entry.path()).value());
    const std::vector<Event> events = read_spool(entry.path(), 0, 0).events;
    ASSERT_EQ(events.size(), records.size());
    for (std::size_t index = 0; index < events.size(); ++index) {
      expect_whole(records[index], events[index]);
      kinds.insert(records[index].kind);
    }
  }
  EXPECT_EQ(kinds, (std::set<std::string>{"answered", "busy", "environment", "node_finished", "output",
                                          "process_exited", "process_started", "rank_state", "sample", "stopping"}));
}

}  // namespace
}  // namespace meshci::logs
