#pragma once

#include <memory>

#include "server/report/pipeline_documents.h"
#include "store/sql/store.h"

namespace re2 {
class RE2;
}

namespace meshci::api {

// Reads part of an attempt's log. One call does a bounded amount of work, however few of its lines are wanted.
struct LogReader {
  std::int64_t attempt_id = 0;
  std::string key;
  std::optional<int> rank;
  int ranks_per_node = 1;
  std::shared_ptr<const re2::RE2> search;

  // Gives lines to `take` until that returns false, and moves `from` past them. Returns whether more may be stored.
  bool read(const store::Store& store, std::int64_t& from, const std::function<bool(const logs::Line&)>& take) const;

  // The lines are in order. `next` is where to go on in the same direction, if there may be more.
  struct Page {
    std::vector<report::LogLine> lines;
    std::optional<std::int64_t> next;
  };
  Page page_from(const store::Store& store, std::int64_t from, int limit) const;
  Page page_before(const store::Store& store, std::int64_t before, int limit) const;

  std::int64_t total_lines(const store::Store& store) const;
  bool wants(const logs::Line& line) const;
};

// A pattern that finds this literal text, ignoring case.
Result<std::shared_ptr<const re2::RE2>> search_for(const std::string& text);

}  // namespace meshci::api
