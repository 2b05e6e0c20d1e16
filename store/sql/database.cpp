#include "store/sql/database.h"

#include <cmath>
#include <limits>

#include <fmt/core.h>
#include <sqlite3.h>

#include "store/sql/spare_statements.h"

namespace meshci::store {
namespace {

constexpr int kBusyTimeoutMs = 30'000;

[[noreturn]] void throw_from(sqlite3* database, int code) {
  const char* file = sqlite3_db_filename(database, "main");
  throw DatabaseError(fmt::format("{}: {}", file != nullptr ? file : "the database", sqlite3_errmsg(database)),
                      code & 0xFF);
}

std::string uri_of(const platform::Path& path, Database::Mode mode) {
  std::string uri = "file:";
  for (const unsigned char byte : path.string()) uri += fmt::format("%{:02X}", byte);
  return mode == Database::Mode::frozen ? uri + "?immutable=1" : uri;
}

}  // namespace

Statement::Statement(sqlite3* database, std::string_view sql)
    : statement_(spares::take(database, sql), spares::give_back) {
  if (statement_) return;
  sqlite3_stmt* prepared = nullptr;
  const int code = sqlite3_prepare_v2(database, sql.data(), static_cast<int>(sql.size()), &prepared, nullptr);
  statement_.reset(prepared);
  if (code != SQLITE_OK) throw_from(database, code);
}

bool Statement::step() {
  const int code = sqlite3_step(statement_.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) check(code);
  return code == SQLITE_ROW;
}

void Statement::reset() { sqlite3_reset(statement_.get()); }

void Statement::check(int code) const {
  if (code != SQLITE_OK) throw_from(sqlite3_db_handle(statement_.get()), code);
}

void Statement::bind_one(int index, std::nullopt_t /*null*/) { check(sqlite3_bind_null(statement_.get(), index)); }

void Statement::bind_one(int index, std::int64_t value) { check(sqlite3_bind_int64(statement_.get(), index, value)); }

void Statement::bind_one(int index, double value) {
  // SQLite would store a NaN as NULL.
  std::isnan(value) ? bind_one(index, std::string_view("NaN"))
                    : check(sqlite3_bind_double(statement_.get(), index, value));
}

void Statement::bind_one(int index, std::string_view value) {
  check(sqlite3_bind_text64(statement_.get(), index, value.empty() ? "" : value.data(), value.size(), SQLITE_TRANSIENT,
                            SQLITE_UTF8));
}

void Statement::bind_one(int index, const Blob& value) {
  check(sqlite3_bind_blob64(statement_.get(), index, value.bytes.data(), value.bytes.size(), SQLITE_TRANSIENT));
}

bool Statement::is_null(int index) const { return sqlite3_column_type(statement_.get(), index) == SQLITE_NULL; }

void Statement::read_one(int index, std::int64_t& value) const {
  value = sqlite3_column_int64(statement_.get(), index);
}

void Statement::read_one(int index, int& value) const { value = sqlite3_column_int(statement_.get(), index); }

void Statement::read_one(int index, bool& value) const { value = sqlite3_column_int(statement_.get(), index) != 0; }

void Statement::read_one(int index, double& value) const {
  const bool is_nan = sqlite3_column_type(statement_.get(), index) == SQLITE_TEXT;
  value = is_nan ? std::numeric_limits<double>::quiet_NaN() : sqlite3_column_double(statement_.get(), index);
}

void Statement::read_one(int index, std::string& value) const {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), index));
  value = text == nullptr ? std::string() : std::string(text, sqlite3_column_bytes(statement_.get(), index));
}

void Statement::read_one(int index, Blob& value) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), index));
  value.bytes = bytes == nullptr ? std::string() : std::string(bytes, sqlite3_column_bytes(statement_.get(), index));
}

void Statement::read_one(int index, Time& value) const {
  value = Time(Time::duration(sqlite3_column_int64(statement_.get(), index)));
}

Database::Database(const platform::Path& path, Mode mode) : handle_(nullptr, spares::close) {
  // Counting its memory would take one lock, for all threads, at every allocation.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  const int access = mode == Mode::read_write ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
  sqlite3* opened = nullptr;
  const int code = sqlite3_open_v2(uri_of(path, mode).c_str(), &opened, access | SQLITE_OPEN_URI, nullptr);
  handle_.reset(opened);
  if (code != SQLITE_OK) throw DatabaseError(fmt::format("{}: {}", path.string(), sqlite3_errstr(code)), code);
  spares::open_spares(opened);
  sqlite3_busy_timeout(opened, kBusyTimeoutMs);
}

Database Database::temporary_copy() const {
  Database copy("", Mode::read_write);
  copy_to(copy);
  return copy;
}

void Database::copy_to(const Database& other) const {
  sqlite3_backup* backup = sqlite3_backup_init(other.handle_.get(), "main", handle_.get(), "main");
  if (backup == nullptr) throw_from(other.handle_.get(), sqlite3_errcode(other.handle_.get()));
  const int code = sqlite3_backup_step(backup, -1);
  sqlite3_backup_finish(backup);
  if (code != SQLITE_DONE) throw DatabaseError(fmt::format("cannot copy the database: {}", sqlite3_errstr(code)), code);
}

void Database::execute(const std::string& sql) const {
  const int code = sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr);
  if (code != SQLITE_OK) throw_from(handle_.get(), code);
}

std::int64_t Database::integer(std::string_view sql) const {
  std::int64_t value = 0;
  if (Statement row = query(sql); row.step()) row.read(value);
  return value;
}

std::int64_t Database::last_id() const { return sqlite3_last_insert_rowid(handle_.get()); }

Transaction::Transaction(const Database& database, Kind kind) : database_(database) {
  // A deferred transaction that goes on to write can fail at once, whatever the busy timeout.
  database_.execute(kind == Kind::write ? "BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
  sqlite3* handle = database_.handle_.get();
  if (sqlite3_get_autocommit(handle) == 0) sqlite3_exec(handle, "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::commit() { database_.execute("COMMIT"); }

Unsynced::Unsynced(const Database& database) : database_(database) { database_.execute("PRAGMA synchronous = NORMAL"); }

Unsynced::~Unsynced() { sqlite3_exec(database_.handle_.get(), "PRAGMA synchronous = FULL", nullptr, nullptr, nullptr); }

std::vector<std::int64_t> read_ids(Statement row) {
  std::vector<std::int64_t> ids;
  while (row.step()) row.read(ids.emplace_back());
  return ids;
}

bool DatabaseError::is_refusal() const { return code_ == SQLITE_CONSTRAINT; }

}  // namespace meshci::store
