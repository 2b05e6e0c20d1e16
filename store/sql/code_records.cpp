#include "store/sql/code_records.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/core/text.h"
#include "common/logs/compression.h"

namespace meshci::store {
namespace {

// A stored record is a run of entries: one of these letters, a name, and a zero byte. A function belongs to the file
// before it. Choosing jobs reads hundreds of records, and JSON would take several times as long.
enum class Entry : char {
  file = 'i',
  file_without_functions = 'u',
  function = 'f',
  opened = 'o',
  listed = 'l',
  sought = 's'
};

Blob packed(const CodeRecord& record) {
  std::string text;
  const auto add = [&](Entry entry, std::string_view name) {
    text += static_cast<char>(entry);
    text += take_until(name, '\0');
    text += '\0';
  };
  for (const auto& [path, file] : record.imported) {
    add(file.knows_functions ? Entry::file : Entry::file_without_functions, path);
    for (const std::string& function : file.functions) add(Entry::function, function);
  }
  for (const std::string& path : record.opened) add(Entry::opened, path);
  for (const std::string& path : record.listed) add(Entry::listed, path);
  for (const std::string& name : record.sought) add(Entry::sought, name);
  return {logs::compress(text)};
}

CodeRecord unpacked(const Blob& blob) {
  const auto text = logs::decompress(blob.bytes);
  if (!text) throw EnvironmentError("a stored record of the code that a job ran is damaged");
  CodeRecord record;
  ImportedFile* file = nullptr;
  // The names are in order, so each goes at the end.
  const auto append = [](std::set<std::string>& names, std::string_view name) {
    names.emplace_hint(names.end(), name);
  };
  for (std::string_view rest = *text; !rest.empty();) {
    const auto entry = static_cast<Entry>(rest.front());
    rest.remove_prefix(1);
    const std::string_view name = take_until(rest, '\0');
    if (entry == Entry::file || entry == Entry::file_without_functions) {
      file = &record.imported[std::string(name)];
      file->knows_functions = entry == Entry::file;
    }
    if (entry == Entry::function && file != nullptr) append(file->functions, name);
    if (entry == Entry::opened) append(record.opened, name);
    if (entry == Entry::listed) append(record.listed, name);
    if (entry == Entry::sought) append(record.sought, name);
  }
  return record;
}

std::vector<Milestone> recent_pipelines(const Database& database, const RecordQuery& query) {
  Statement row = database.query(R"sql(
SELECT id, commit_sha, created_at, position FROM history
WHERE project = ? AND branch = ? AND position <= coalesce(?, 9e18) AND NOT dirty AND (scope = ?) = ?
ORDER BY position DESC LIMIT ?
)sql");
  std::vector<Milestone> pipelines;
  for (const int is_same_scope : {1, 0}) {
    row.bind(query.project, query.branch, query.up_to, query.scope, is_same_scope, CodeRecords::kRecentPipelines);
    while (row.step()) {
      Milestone& where = pipelines.emplace_back();
      row.read(where.pipeline, where.commit, where.time, where.position);
    }
  }
  return pipelines;
}

}  // namespace

std::optional<NodeRecords> CodeRecords::so_far(std::int64_t attempt_id) const {
  Statement row = database_.query(
      "SELECT packed, gap, gap_detail, nodes FROM attempt_code JOIN code_records ON id = record_id "
      "WHERE attempt_id = ?",
      attempt_id);
  if (!row.step()) return std::nullopt;
  Blob blob;
  std::optional<RecordGap> gap;
  std::string gap_detail;
  std::string nodes;
  row.read(blob, gap, gap_detail, nodes);
  NodeRecords records{unpacked(blob)};
  if (gap) records.record.add_gap(*gap, gap_detail);
  records.has_sent.reserve(nodes.size());
  for (const char node : nodes) records.has_sent.push_back(node == '1');
  return records;
}

void CodeRecords::set(std::int64_t attempt_id, const NodeRecords& records) {
  const Blob blob = packed(records.record);
  const auto same = read_ids(
      database_.query("SELECT id FROM code_records WHERE substr(packed, -4) = substr(?1, -4) AND packed = ?1", blob));
  const std::int64_t id =
      same.empty() ? database_.insert("INSERT INTO code_records (packed) VALUES (?)", blob) : same[0];
  std::string nodes;
  for (const bool has_sent : records.has_sent) nodes += has_sent ? '1' : '0';
  database_.run(
      "INSERT INTO attempt_code (attempt_id, record_id, gap, gap_detail, nodes) VALUES (?1, ?2, ?3, ?4, ?5) "
      "ON CONFLICT DO UPDATE SET record_id = ?2, gap = ?3, gap_detail = ?4, nodes = ?5",
      attempt_id, id, records.record.gap, records.record.gap_detail, nodes);
}

std::optional<CodeRecord> CodeRecords::of_attempt(std::int64_t attempt_id) const {
  auto records = so_far(attempt_id);
  if (!records) return std::nullopt;
  const std::vector<bool>& has_sent = records->has_sent;
  if (const auto missing = std::find(has_sent.begin(), has_sent.end(), false); missing != has_sent.end())
    records->record.add_gap(RecordGap::node_missing, fmt::format("node {} sent none", missing - has_sent.begin()));
  return std::move(records->record);
}

std::map<JobKey, CodeRecords::Found> CodeRecords::latest(const RecordQuery& query,
                                                         const std::vector<JobKey>& keys) const {
  const std::vector<Milestone> pipelines = recent_pipelines(database_, query);
  Statement row = database_.query(R"sql(
SELECT j.id, record_id FROM jobs j INDEXED BY jobs_by_recipe
CROSS JOIN attempts a ON job_id = j.id CROSS JOIN attempt_code ON attempt_id = a.id
WHERE recipe = ? AND variant IS ? AND cluster = ? AND pipeline_id = ?
AND a.status = 'passed' AND gap IS NULL AND instr(nodes, '0') = 0
)sql");
  std::map<JobKey, Found> found;
  for (const JobKey& key : keys) {
    const auto pipeline = std::ranges::find_if(pipelines, [&](const Milestone& where) {
      return row.bind(key.recipe, key.variant, key.cluster, where.pipeline).step();
    });
    if (pipeline == pipelines.end()) continue;
    Found& one = found[key];
    one.where = *pipeline;
    row.read(one.job_id, one.record_id);
  }
  return found;
}

std::optional<CodeRecord> CodeRecords::find(std::int64_t record_id) const {
  Statement row = database_.query("SELECT packed FROM code_records WHERE id = ?", record_id);
  if (!row.step()) return std::nullopt;
  Blob blob;
  row.read(blob);
  return unpacked(blob);
}

}  // namespace meshci::store
