#include "common/logs/spool.h"

#include <bit>
#include <cassert>
#include <cstring>

#include <zlib.h>

#include "common/core/json.h"

namespace meshci::logs {
namespace {

constexpr std::uint16_t kVersion = 1;

struct Header {
  std::uint32_t checksum;  // Of the rest of the record. This and `size` keep their places in every version.
  std::uint32_t size;      // Of the whole record.
  std::uint16_t version;
  std::uint16_t kind_size;
  std::int32_t rank;  // Of an Output; else -1.
  std::int64_t number;
  std::int64_t time_us;
};
static_assert(sizeof(Header) == 32 && std::endian::native == std::endian::little);

std::uint32_t checksum_of(std::string_view record) {
  record.remove_prefix(sizeof(Header::checksum));
  return crc32_z(0, reinterpret_cast<const Bytef*>(record.data()), record.size());
}

std::optional<Fact> fact_of(const Header& header, std::string_view record) {
  const std::string_view rest = record.substr(sizeof header);
  const auto kind = from_name<EventKind>(rest.substr(0, header.kind_size));
  if (header.version != kVersion || !kind || header.kind_size > rest.size()) return std::nullopt;
  const std::string_view body = rest.substr(header.kind_size);
  if (kind != EventKind::output) return decode_fact(*kind, body);
  return Output{header.rank < 0 ? std::nullopt : std::optional(header.rank), std::string(body)};
}

}  // namespace

void append_record(std::string& records, const Event& event) {
  const std::string_view kind = name_of(event.kind());
  const auto* output = std::get_if<Output>(&event.fact);
  const std::size_t start = records.size();
  records.append(sizeof(Header), '\0').append(kind);
  if (output != nullptr) {
    records += output->lines;
  } else {
    records += encode_fact(event.fact);
  }
  const std::string_view record = std::string_view(records).substr(start);
  assert(record.size() <= kMaxRecordBytes);

  Header header{.size = static_cast<std::uint32_t>(record.size()),
                .version = kVersion,
                .kind_size = static_cast<std::uint16_t>(kind.size()),
                .rank = output != nullptr ? output->rank.value_or(-1) : -1,
                .number = event.number,
                .time_us = event.time.time_since_epoch().count()};
  std::memcpy(&records[start], &header, sizeof header);
  header.checksum = checksum_of(record);
  std::memcpy(&records[start], &header, sizeof header);
}

std::string encode_record(const Event& event) {
  std::string record;
  append_record(record, event);
  return record;
}

CodeRecord fitted(CodeRecord record) {
  const auto fits = [&] {
    return sizeof(Header) + name_of(EventKind::code_record).size() + encode_fact(record).size() <= kMaxRecordBytes;
  };
  if (fits()) return record;
  for (auto& entry : record.imported) entry.second = {.knows_functions = false};
  if (fits()) return record;
  const std::size_t paths = record.imported.size() + record.opened.size() + record.listed.size();
  return {.gap = RecordGap::too_large, .gap_detail = "a node used " + std::to_string(paths) + " files and folders"};
}

SpoolBatch read_spool(const platform::Path& path, int node, std::int64_t offset, std::size_t limit) {
  SpoolBatch batch{.next_offset = offset};
  const std::string bytes = platform::read_range(path, offset, limit).value_or("");
  for (std::string_view rest = bytes; rest.size() >= sizeof(Header);) {
    Header header{};
    std::memcpy(&header, rest.data(), sizeof header);
    if (header.size < sizeof header || header.size > rest.size()) break;
    const std::string_view record = rest.substr(0, header.size);
    if (checksum_of(record) != header.checksum) break;

    if (auto fact = fact_of(header, record)) {
      batch.events.push_back({node, header.number, Time(Time::duration(header.time_us)), std::move(*fact)});
    }
    rest.remove_prefix(header.size);
    batch.next_offset += header.size;
  }
  batch.has_more = bytes.size() == limit && batch.next_offset > offset;
  return batch;
}

}  // namespace meshci::logs
