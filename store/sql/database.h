#pragma once

// A thin layer over SQLite. Every failure is thrown as a DatabaseError, and every value is bound, never spliced.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/error.h"
#include "common/core/names.h"
#include "common/core/time.h"
#include "common/platform/files.h"

struct sqlite3;
struct sqlite3_stmt;

namespace meshci::store {

class DatabaseError : public EnvironmentError {
 public:
  DatabaseError(const std::string& message, int code) : EnvironmentError(message), code_(code) {}
  int code() const { return code_; }  // SQLite's primary result code.
  bool is_refusal() const;            // The database is well, and these rows break one of its constraints.

 private:
  int code_;
};

// Bytes that are not text.
struct Blob {
  std::string bytes;
};

class Statement {
 public:
  Statement(sqlite3* database, std::string_view sql);

  // Starts the statement anew with these values.
  template <class... Values>
  Statement& bind(const Values&... values) {
    reset();
    [[maybe_unused]] int index = 0;
    (bind_one(++index, values), ...);
    return *this;
  }

  // Returns whether there is a row.
  bool step();

  // Reads the row's columns in order.
  template <class... Values>
  void read(Values&... values) const {
    int index = 0;
    (read_one(index++, values), ...);
  }

 private:
  void reset();
  void check(int code) const;

  void bind_one(int index, std::nullopt_t /*null*/);
  void bind_one(int index, std::int64_t value);
  void bind_one(int index, int value) { bind_one(index, std::int64_t{value}); }
  void bind_one(int index, double value);
  void bind_one(int index, std::string_view value);
  void bind_one(int index, const Blob& value);
  void bind_one(int index, Time value) { bind_one(index, value.time_since_epoch().count()); }
  template <NamedEnum Enum>
  void bind_one(int index, Enum value) {
    bind_one(index, name_of(value));
  }
  template <class T>
  void bind_one(int index, const std::optional<T>& value) {
    value ? bind_one(index, *value) : bind_one(index, std::nullopt);
  }

  bool is_null(int index) const;
  void read_one(int index, std::int64_t& value) const;
  void read_one(int index, int& value) const;
  void read_one(int index, bool& value) const;
  void read_one(int index, double& value) const;
  void read_one(int index, std::string& value) const;
  void read_one(int index, Blob& value) const;
  void read_one(int index, Time& value) const;
  template <NamedEnum Enum>
  void read_one(int index, Enum& value) const {
    std::string name;
    read_one(index, name);
    const auto named = from_name<Enum>(name);
    if (!named) throw EnvironmentError("the database holds '" + name + "', which this version does not know");
    value = *named;
  }
  template <class T>
  void read_one(int index, std::optional<T>& value) const {
    value.reset();
    if (!is_null(index)) read_one(index, value.emplace());
  }

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

class Database {
 public:
  enum class Mode {
    read_write,
    read_only,
    frozen,  // Read-only, in a folder where SQLite cannot make its lock files.
  };
  Database(const platform::Path& path, Mode mode);

  // A private, writable copy, in a temporary file that goes when the copy does.
  Database temporary_copy() const;

  // The copy is of one moment, even while others write.
  void copy_to(const Database& other) const;

  // Runs any number of statements, which take no values.
  void execute(const std::string& sql) const;

  template <class... Values>
  Statement query(std::string_view sql, const Values&... values) const {
    Statement statement(handle_.get(), sql);
    statement.bind(values...);
    return statement;
  }

  template <class... Values>
  void run(std::string_view sql, const Values&... values) const {
    query(sql, values...).step();
  }

  // Returns the new row's id.
  template <class... Values>
  std::int64_t insert(std::string_view sql, const Values&... values) const {
    run(sql, values...);
    return last_id();
  }

  std::int64_t integer(std::string_view sql) const;

 private:
  friend class Transaction;
  friend class Unsynced;
  std::int64_t last_id() const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

// Rolls back unless it is committed.
class Transaction {
 public:
  enum class Kind { read, write };

  explicit Transaction(const Database& database, Kind kind = Kind::write);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  const Database& database_;
};

// While one exists, a commit does not wait for the disk. A power cut can undo such a commit, until a later one has
// waited. It is for what can be found out again. Make it outside any transaction.
class Unsynced {
 public:
  explicit Unsynced(const Database& database);
  Unsynced(const Unsynced&) = delete;
  Unsynced& operator=(const Unsynced&) = delete;
  ~Unsynced();

 private:
  const Database& database_;
};

// The first column of every row.
std::vector<std::int64_t> read_ids(Statement row);

}  // namespace meshci::store
