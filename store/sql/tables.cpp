#include "store/sql/tables.h"

namespace meshci::store {

std::int64_t Tables::intern(const std::string& text) {
  std::int64_t id = 0;
  if (Statement row = database_.query("SELECT id FROM texts WHERE text = ?", text); row.step()) row.read(id);
  return id != 0 ? id : database_.insert("INSERT INTO texts (text) VALUES (?)", text);
}

}  // namespace meshci::store
