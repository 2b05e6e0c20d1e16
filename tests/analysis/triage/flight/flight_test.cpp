#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "analysis/triage/flight/document.h"
#include "analysis/triage/flight/recorder.h"
#include "tests/analysis/triage/flight/flight_dumps.h"
#include "tests/analysis/triage/flight/fuzz_flight.h"

namespace meshci::triage {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using namespace std::string_literals;

using Job = std::vector<json>;  // By rank. Null is a rank that left no dump.

Call done(const char* group, int sequence, const char* title = "nccl:all_reduce") {
  return {group, sequence, title, "completed"};
}
Call pending(const char* group, int sequence, const char* title = "nccl:all_reduce") {
  return {group, sequence, title};
}
Call gloo(const char* group, int sequence, const char* title = "gloo:all_reduce") {
  return {group, sequence, title, "retired"};
}

// A rank of four, which also form the pairs "1" and "2", and the pair "3" across those.
json rank_with(const std::vector<Call>& calls, int first_record = 0) {
  return dump_of({{"0", "[0, 1, 2, 3]"}, {"1", "[0, 1]"}, {"2", "[2, 3]"}, {"3", "[1, 3]"}}, calls, first_record);
}
json gloo_rank(const std::vector<Call>& calls) { return dump_of({{"", "[]"}}, calls); }

json with_status(json dump, const std::string& id, int enqueued, int completed) {
  dump["pg_status"][id] = {{"last_enqueued_collective", std::to_string(enqueued)},
                           {"last_completed_collective", std::to_string(completed)}};
  return dump;
}

Diagnosis diagnose(const Job& job, bool as_pickle = false) {
  FlightRecorder recorder;
  for (std::size_t rank = 0; rank < job.size(); ++rank) {
    if (job[rank].is_null()) continue;
    EXPECT_TRUE(recorder.add("trace_" + std::to_string(rank), as_pickle ? pickled(job[rank]) : job[rank].dump()));
  }
  return recorder.diagnosis();
}

struct Case {
  const char* name;
  Job job;
  Category category;
  std::vector<int> ranks;
  const char* says;
};

constexpr Category kHang = Category::watchdog_timeout;
constexpr Category kBug = Category::code_error;

std::vector<Case> absences() {
  const json waits = rank_with({done("0", 1), pending("0", 2)});
  const json idle = rank_with({done("0", 1)});
  const json started = rank_with({{"0", 1, "nccl:all_reduce", "started"}});
  const json timed_out = rank_with({{"0", 1, "nccl:all_reduce", "retired"}});
  const json ahead = rank_with({done("0", 1), done("0", 2), pending("0", 3)});
  const json far_ahead =
      rank_with({done("0", 2), done("0", 3), done("0", 4), done("0", 5), done("0", 6), done("0", 7), pending("0", 8)});
  const json finished = rank_with({done("0", 1), done("0", 2)});
  return {
      {"one rank is absent", {waits, waits, idle, waits}, kHang, {2}, "rank 2 never arrived; ranks 0-1, 3 wait in"},
      {"most ranks are absent", {idle, waits, idle, idle}, kHang, {0, 2, 3}, "#2 in group 0 (default_pg)"},
      {"a rank has issued nothing", {rank_with({}), waits, waits, waits}, kHang, {0}, "never arrived"},
      {"the last rank left no dump", {waits, waits, waits}, kHang, {3}, "rank 3 left no dump"},
      {"one absent and one without a dump", {waits, {}, idle, waits}, kHang, {2}, "never arrived; rank 1 left no"},
      {"most dumps were not collected", {waits}, kHang, {}, "Most dumps are missing"},
      {"everyone arrived", {waits, waits, waits, waits}, kHang, {}, "cannot tell whose fault it is: every party"},
      {"everyone timed out", {timed_out, timed_out, timed_out, timed_out}, kHang, {}, "every party arrived"},
      {"one GPU never started", {started, rank_with({pending("0", 1)}), started, started}, kHang, {1}, "never started"},
      {"one GPU never finished", {ahead, ahead, ahead, waits}, kHang, {3}, "other ranks have finished"},
      {"it is behind all that is kept", {far_ahead, waits, far_ahead, far_ahead}, kHang, {1}, "have finished"},
      {"it holds nobody up", {finished, finished, waits, finished}, kHang, {2}, "have finished"},
      {"nothing is pending", {idle, idle, idle, idle}, Category::none, {}, "No operation is pending"},
      {"nothing is pending and a dump is missing", {idle, idle, idle}, Category::none, {}, "No operation"},
      {"the recorder was off", {dump_of({}, {}), dump_of({}, {})}, Category::unknown, {}, "not recorded"},
      {"the entries were left out", {with_status(rank_with({}), "0", 5, 4)}, Category::unknown, {}, "not recorded"},
      {"there are no dumps", {}, Category::unknown, {}, "there are none"},
  };
}

std::vector<Case> mismatches() {
  const json usual = rank_with({pending("0", 1)});
  const json other = rank_with({pending("0", 1, "nccl:broadcast")});
  const auto calling = [](const char* title, std::vector<int> shape, const char* dtype = "Float") {
    return rank_with({{"0", 1, title, "scheduled", std::move(shape), dtype}});
  };
  const json exchange = calling("nccl:all_to_all", {8});
  json scattered_to = calling("nccl:scatter", {8});
  scattered_to["entries"][0]["input_sizes"] = scattered_to["entries"][0]["input_dtypes"] = json::array();
  return {
      {"another operation", {usual, other, usual, usual}, kBug, {1}, "but rank 1 issued broadcast of Float[8]"},
      {"another size", {calling("nccl:all_reduce", {3, 3}), usual, usual, usual}, kBug, {0}, "Float[3, 3]"},
      {"another dtype", {usual, usual, usual, calling("nccl:all_reduce", {8}, "Half")}, kBug, {3}, "Half[8]"},
      {"two minorities", {calling("nccl:all_reduce", {9}), usual, other, usual}, kBug, {0, 2}, "ranks 1, 3 issued"},
      {"an even split", {usual, usual, other, other}, kBug, {}, "cannot tell which is wrong"},
      {"a mismatch outranks an absence", {usual, usual, other, rank_with({})}, kBug, {2}, "disagree"},
      {"another shape of one size", {calling("nccl:all_reduce", {2, 4}), usual, usual}, kHang, {3}, "no dump"},
      {"all_to_all may be uneven", {calling("nccl:all_to_all", {5}), exchange, exchange}, kHang, {3}, "no dump"},
      {"only a root has inputs", {calling("nccl:scatter", {8}), scattered_to, scattered_to}, kHang, {3}, "no dump"},
  };
}

std::vector<Case> chains() {
  const json in_all = rank_with({pending("0", 1)});
  const json in_first = rank_with({pending("1", 1)});
  const json in_second = rank_with({pending("2", 1)});
  const json across = rank_with({pending("3", 1)});
  const json idle = rank_with({});
  const json queued = rank_with({pending("2", 1), pending("0", 1)});
  const json low_half = dump_of({{"7", "[0, 1]"}}, {pending("7", 1)});
  const auto high_half = [](const std::vector<Call>& calls) { return dump_of({{"7", "[2, 3]"}}, calls); };
  return {
      {"a chain through three groups", {in_first, across, idle, in_second}, kHang, {2}, "rank 3 waits in"},
      {"a victim has issued the next one", {in_all, in_all, queued, idle}, kHang, {3}, "rank 3 never arrived"},
      {"the chain ends where all arrived", {in_all, in_all, queued, queued}, kHang, {}, "arrived; ranks 2-3 wait"},
      {"one rank is in the wrong group", {in_all, in_all, in_second, in_all}, kBug, {2}, "wait for each other"},
      {"two groups in opposite orders",
       {idle, rank_with({pending("3", 1), pending("4", 1)}), idle, rank_with({pending("4", 1), pending("3", 1)})},
       kBug,
       {},
       "cannot tell which is wrong"},
      {"two groups share a name", {low_half, low_half, high_half({pending("7", 1)}), high_half({})}, kHang, {3}, "#1"},
  };
}

std::vector<Case> transfers() {
  const json idle = rank_with({});
  const auto at = [](const char* title, int size = 8) { return rank_with({{"3", 4, title, "scheduled", {size}}}); };
  const std::vector<Call> batch = {pending("3", 4, "nccl:send 0->1"), pending("3", 4, "nccl:recv 0<-1")};
  const auto closed = [&](const Call& closer) { return rank_with({batch[0], batch[1], closer}); };
  const json waits = rank_with({pending("1", 1)});
  return {
      {"a peer's index is not its rank", {idle, at("nccl:recv 0<-1"), idle, idle}, kHang, {3}, "rank 1 waits in recv"},
      {"the peer left no dump", {idle, at("nccl:send 0->1"), idle}, kHang, {3}, "left no dump"},
      {"the peer is a victim", {idle, at("nccl:send 0->1"), idle, rank_with({pending("2", 1)})}, kHang, {2}, "group 2"},
      {"both ends arrived", {idle, at("nccl:send 0->1"), idle, at("nccl:recv 1<-0")}, kHang, {}, "every party"},
      {"the ends differ in size", {idle, at("nccl:send 0->1"), idle, at("nccl:recv 1<-0", 9)}, kBug, {}, "Float[9]"},
      {"both send", {idle, at("nccl:send 0->1"), idle, at("nccl:send 1->0")}, kBug, {}, "wait for each other"},
      {"both receive", {idle, at("nccl:recv 0<-1"), idle, at("nccl:recv 1<-0")}, kHang, {}, "wait for each other"},
      {"a peer outside the group", {idle, at("nccl:send 0->2"), idle, idle}, kHang, {}, "do not list who"},
      {"a pending batch", {idle, closed(pending("3", 4, "nccl:coalesced")), idle, idle}, kHang, {3}, "a batch of"},
      {"a finished batch", {waits, closed(done("3", 4, "nccl:coalesced")), idle, idle}, kHang, {1}, "never arrived"},
      {"a finished batch's leftovers", {waits, rank_with(batch, 50), idle, idle}, kHang, {1}, "rank 0 waits"},
      {"the leftover of a batch of one",
       {waits, with_status(rank_with({batch[0]}, 50), "3", 4, 4), idle, idle},
       kHang,
       {1},
       "rank 0 waits"},
  };
}

std::vector<Case> wrapped_buffers() {
  const json waits = rank_with({done("0", 900), pending("0", 901)}, 5000);
  const json elsewhere = rank_with({done("2", 70)}, 5000);
  // Ids 0 and 4 stand for the groups "0" and "2".
  const auto only_counts = [](int issued) {
    return with_status(with_status(dump_of({{"0", "[0, 1, 2, 3]"}, {"2", "[2, 3]"}}, {}), "0", issued, issued), "4",
                       2000, 2000);
  };
  const json ahead = rank_with({done("0", 899), done("0", 900), pending("0", 901)}, 7);
  return {
      {"buffers begin at different places", {waits, ahead, rank_with({done("0", 900)}, 9), waits}, kHang, {2}, "#901"},
      {"the group was overwritten", {waits, waits, elsewhere, waits}, kHang, {2}, "rank 2 probably never arrived"},
      {"pg_status shows an absence", {waits, waits, only_counts(900), waits}, kHang, {2}, "rank 2 never arrived"},
      {"pg_status shows who is ahead",
       {only_counts(901), only_counts(901), only_counts(901), waits},
       kHang,
       {3},
       "have finished"},
  };
}

std::vector<Case> on_gloo() {
  const json second = gloo_rank({gloo("0", 1), gloo("0", 2)});
  const json first = gloo_rank({gloo("0", 1)});
  const json cleaned_up = gloo_rank({gloo("0", 1), gloo("0", 2), gloo("0", 3, "gloo:barrier")});
  const json in_pair = gloo_rank({gloo("0", 1), gloo("5", 1), gloo("5", 2)});
  return {
      {"a timeout looks like an end", {second, first, second}, kHang, {1}, "#2 in group 0"},
      {"the others went on to a barrier", {cleaned_up, first, cleaned_up}, kHang, {1}, "all_reduce of Float[8], #2"},
      {"a gap in the dumps", {second, {}, second}, kHang, {1}, "left no dump"},
      {"an absent rank is no victim of a gap", {second, {}, first, second}, kHang, {1, 2}, "rank 2 never arrived"},
      {"a mismatch", {second, second, gloo_rank({gloo("0", 1), gloo("0", 2, "gloo:barrier")})}, kBug, {2}, "barrier"},
      {"members are inferred", {second, in_pair, gloo_rank({gloo("0", 1), gloo("5", 1)})}, kHang, {2}, "never arrived"},
      {"all ended alike", {second, second}, Category::none, {}, "cannot tell whether the last one failed"},
  };
}

std::vector<Case> all_cases() {
  std::vector<Case> all;
  for (const auto& cases : {absences(), mismatches(), chains(), transfers(), wrapped_buffers(), on_gloo()}) {
    all.insert(all.end(), cases.begin(), cases.end());
  }
  return all;
}

TEST(FlightRecorder, NamesTheRanksAtTheRoot) {
  for (const Case& c : all_cases()) {
    for (const bool as_pickle : {false, true}) {
      SCOPED_TRACE(c.name + (as_pickle ? ", pickled"s : ""s));
      const Diagnosis diagnosis = diagnose(c.job, as_pickle);
      EXPECT_EQ(diagnosis.category, c.category);
      EXPECT_EQ(diagnosis.ranks, c.ranks);
      EXPECT_THAT(diagnosis.summary, HasSubstr(c.says));
      EXPECT_THAT(diagnosis.summary, testing::ContainsRegex("^[A-Z][a-z, ]+(:|$)"));
    }
  }
}

TEST(FlightRecorder, GivesTheInnermostFrameOfTheUsersCode) {
  const std::pair<std::vector<std::string>, std::string> cases[] = {
      {{"/e/site-packages/torch/a.py", "/e/site-packages/x/b.py", "/job/inner.py", "/job/outer.py"}, "/job/inner.py"},
      {{"Unwind.cpp", "/src/pytorch/torch/a.py", "/e/site-packages/x/b.py"}, "/e/site-packages/x/b.py"},
      {{"/job/two\nlines.py"}, "/job/two?lines.py"},
  };
  for (const auto& [files, want] : cases) {
    json waits = dump_of({{"0", "[0, 1]"}}, {pending("0", 1)});
    for (const auto& file : files) {
      waits["entries"][0]["frames"].push_back({{"filename", file}, {"line", 7}, {"name", "step"}});
    }
    const Diagnosis diagnosis = diagnose({dump_of({}, {}), waits});
    const std::string wait =
        "rank 1 waits in all_reduce of Float[8], #1 in group 0 (default_pg), called at " + want + ":7 in step";
    EXPECT_EQ(diagnosis.summary, "Communication hung: rank 0 never arrived; " + wait);
    EXPECT_EQ(diagnosis.evidence.at(0).text, "trace_1: " + wait + ", for rank 0");
  }
}

TEST(FlightRecorder, KeepsTheSummaryOfALargeJobShort) {
  const Job pair = {dump_of({{"0", "[]"}}, {pending("0", 1)}), dump_of({}, {})};
  Job job;
  for (int rank = 0; rank < 1024; ++rank) job.push_back(pair[rank % 2]);
  const Diagnosis diagnosis = diagnose(job);
  EXPECT_EQ(diagnosis.ranks.size(), 512U);
  EXPECT_THAT(diagnosis.summary, HasSubstr("ranks 1, 3, 5, 7, 9, 11, 13, 15 and 504 more never arrived"));
  EXPECT_LT(diagnosis.evidence.size(), 20U);
}

TEST(FlightRecorder, TakesTheRankFromTheEndOfTheStem) {
  for (const char* name : {"trace_1", "1", "trace_01.json", "trace.1", "run7.d/job9_rank1.pkl"}) {
    SCOPED_TRACE(name);
    FlightRecorder recorder;
    ASSERT_TRUE(recorder.add("trace_0", dump_of({{"0", "[0, 1]"}}, {pending("0", 1)}).dump()));
    ASSERT_TRUE(recorder.add(name, dump_of({}, {}).dump()));
    EXPECT_THAT(recorder.diagnosis().summary, HasSubstr("rank 1 never arrived"));
  }
}

TEST(FlightRecorder, RefusesWhatIsNotADump) {
  const std::string good = dump_of({}, {}).dump();
  const std::array<std::string, 3> cases[] = {
      {"LICENSE", good, "does not end in a rank"},
      {"7/trace.json", good, "does not end in a rank"},
      {"trace_99999999999", good, "does not end in a rank"},
      {"again_0.json", good, "trace_0 is already the dump of rank 0"},
      {"trace_1", "", "empty"},
      {"trace_1", "(dp0\n.", "neither a JSON object nor a pickle"},
      {"trace_1", R"({"entries": [)", "cut short at offset 13"},
      {"trace_1", R"({"a": )" + std::string(100'000, '['), "more than 32 deep"},
      {"trace_1", R"({"loss": 1.5})", "not a flight-recorder dump"},
      {"trace_1", R"({"entries": [{"seq_id": 1}]})", "entry 0 has no process_group"},
  };
  for (const auto& [name, bytes, want] : cases) {
    SCOPED_TRACE(want);
    FlightRecorder recorder;
    ASSERT_TRUE(recorder.add("trace_0", good));
    const auto added = recorder.add(name, bytes);
    ASSERT_FALSE(added);
    EXPECT_EQ(added.error().file, name);
    EXPECT_THAT(added.error().message, HasSubstr(want));
  }
}

std::string shown(flight::Value value) {
  using Kind = flight::Document::Kind;
  if (value.is(Kind::text)) return "'" + std::string(value.text()) + "'";
  if (value.is(Kind::integer)) return std::to_string(*value.integer());
  std::string inside;
  for (const flight::Value item : value.items()) inside += shown(item) + " ";
  for (const auto& [key, item] : value.fields()) inside += std::string(key) + "=" + shown(item) + " ";
  return value.is(Kind::other) ? "?" : "(" + inside + ")";
}

// What a pickle holds, or why it is refused.
std::string unpickled(const std::string& bytes) {
  const auto document = flight::read_pickle(bytes);
  return document ? shown(flight::Value(*document)) : document.error().message;
}

TEST(Pickle, ReadsPlainData) {
  const std::pair<std::string, const char*> cases[] = {
      {"(K\xffM\x01\x01J\xfe\xff\xff\xff\x88\x89Nt", "(255 257 -2 1 0 ? )"},
      {"(\x8a\x00\x8a\x01\x80\x8a\x05\0\0\0\0\x01\x8b\x01\0\0\0\x07l"s, "(0 -128 4294967296 7 )"},
      {"\x8a\x08\0\0\0\0\0\0\0\x80"s, "-9223372036854775808"},
      {"\x8a\x09ninebytesG12345678\x86", "(? ? )"},
      {"\x8c\x01xC\x01yU\x01z\x87", "('x' 'y' 'z' )"},
      {"X\x01\0\0\0xB\x01\0\0\0yT\x01\0\0\0z\x87"s, "('x' 'y' 'z' )"},
      {"\x8d\x01\0\0\0\0\0\0\0x\x8e\x01\0\0\0\0\0\0\0y\x96\x01\0\0\0\0\0\0\0z\x87"s, "('x' 'y' 'z' )"},
      {"}U\x01xK\x01s(U\x01y)u", "(x=1 y=() )"},
      {"(U\x01x\x8f(K\x01\x90U\x01y(K\x02\x91"s + "d", "(x=(1 ) y=(2 ) )"},
      {"]q\x05K\x01"s + "ah\x05\x86", "((1 ) (1 ) )"},
      {"\x95\0\0\0\0\0\0\0\0K\x01\x94K\x02r\x07\0\0\0"s + "00j\x07\0\0\0h\0\x86"s, "(2 1 )"},
      {"K\x01(NN12\x85\x86", "(1 (1 ) )"},
  };
  for (const auto& [opcodes, want] : cases) {
    for (const char* protocol : {"\x80\x02", "\x80\x05"}) EXPECT_EQ(unpickled(protocol + opcodes + "."), want);
  }
}

TEST(Pickle, RefusesEachOpcodeThatCouldConstructOrCall) {
  const std::pair<char, const char*> cases[] = {
      {'c', "GLOBAL"},
      {'\x93', "STACK_GLOBAL"},
      {'R', "REDUCE"},
      {'b', "BUILD"},
      {'i', "INST"},
      {'o', "OBJ"},
      {'\x81', "NEWOBJ"},
      {'\x92', "NEWOBJ_EX"},
      {'\x82', "EXT1"},
      {'\x83', "EXT2"},
      {'\x84', "EXT4"},
      {'P', "PERSID"},
      {'Q', "BINPERSID"},
      {'\x97', "NEXT_BUFFER"},
      {'\x98', "READONLY_BUFFER"},
  };
  for (const auto& [opcode, name] : cases) {
    EXPECT_THAT(unpickled("\x80\x05NN"s + opcode + "."), HasSubstr("at offset 4: opcode "s + name + " could"));
  }
}

std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST(Pickle, RefusesDamageAndExcess) {
  const std::pair<std::string, const char*> cases[] = {
      {"I1\n.", "offset 2: opcode 0x49 is not plain data"},
      {"N", "cut short"},
      {"\x8d\xff\xff\xff\xff\xff\xff\xff\xff.", "offset 2: it is cut short"},
      {".", "exactly one value"},
      {"NN.", "exactly one value"},
      {"N(\x85.", "lacks its operands"},
      {"](K\x01"s + "a.", "lacks its operands"},
      {"]e.", "lacks its mark"},
      {"}Na.", "wrong kind"},
      {"}(Nu.", "a key has no value"},
      {"Nq\x03h\x02.", "never written"},
      {"Nr\xff\xff\xff\x7f.", "out of range"},
      {"]2a.", "more than 32 deep"},
      {"N" + repeated("\x85", 100'000) + ".", "more than 32 deep"},
      {"N" + repeated("\x85", 20) + "2" + repeated("\x85", 20) + "\x86.", "more than 32 deep"},
      {"N" + repeated("2\x86", 30) + ".", "expands too far"},
      {"(X\0\x40\0\0"s + std::string(0x4000, 'x') + std::string(5000, '2') + "l.", "expands too far"},
      {"N" + std::string(flight::kMaxValues, '2'), "more than 8000000 values"},
  };
  for (const auto& [opcodes, want] : cases) EXPECT_THAT(unpickled("\x80\x02" + opcodes), HasSubstr(want));
  EXPECT_THAT(unpickled("\x80\x01N."), HasSubstr("its protocol is 1"));
  EXPECT_THAT(unpickled("\x80\x06N."), HasSubstr("its protocol is 6"));
  const std::string huge(flight::kMaxBytes + 1, ' ');
  EXPECT_THAT(unpickled(huge), HasSubstr("larger than 128 MiB"));
  EXPECT_THAT(flight::read_json(huge).error().message, HasSubstr("larger than 128 MiB"));
}

// Most damage would only stop the parser, so half of it turns one digit into another.
void damage(std::string& bytes, std::mt19937& chance) {
  const std::size_t at = chance() % bytes.size();
  if (chance() % 2 == 0) {
    bytes[at] = static_cast<char>(chance());
  } else if (const std::size_t digit = bytes.find_first_of("0123456789", at); digit != std::string::npos) {
    bytes[digit] = static_cast<char>('0' + chance() % 4);
  }
}

// The fuzz target without libFuzzer, so that every build runs it.
TEST(FlightRecorder, SeededDamageBreaksNoInvariant) {
  std::mt19937 chance(1);
  for (const Case& c : all_cases()) {
    if (c.job.empty()) continue;
    for (const bool as_pickle : {false, true}) {
      std::string whole;
      for (const json& dump : c.job) whole += (as_pickle && !dump.is_null() ? pickled(dump) : dump.dump()) + "<rank>";
      for (int round = 0; round < 20; ++round) {
        std::string bytes = whole;
        for (int change = 0; change < round % 5; ++change) damage(bytes, chance);
        EXPECT_EQ(LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()), 0);
      }
    }
  }
}

}  // namespace
}  // namespace meshci::triage
