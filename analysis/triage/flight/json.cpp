#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "analysis/triage/flight/document.h"

namespace meshci::triage::flight {
namespace {

using Kind = Document::Kind;

// The events of nlohmann's SAX interface. Returning false stops the parser.
class Builder {
 public:
  bool null() { return place(document_.add(Kind::other)); }
  bool boolean(bool value) { return number_integer(value ? 1 : 0); }
  bool number_integer(std::int64_t value) { return place(document_.add(Kind::integer, value)); }
  bool number_unsigned(std::uint64_t value) {
    return std::in_range<std::int64_t>(value) ? number_integer(static_cast<std::int64_t>(value)) : null();
  }
  bool number_float(double /*value*/, const std::string& /*text*/) { return null(); }
  bool binary(const nlohmann::json::binary_t& /*value*/) { return null(); }
  bool string(const std::string& text) { return place(document_.add_text(text)); }
  bool key(const std::string& text) { return string(text); }
  bool start_object(std::size_t /*size*/) { return open(Kind::map); }
  bool start_array(std::size_t /*size*/) { return open(Kind::list); }
  bool end_object() { return end_array(); }
  bool end_array() {
    open_.pop_back();
    return true;
  }
  bool parse_error(std::size_t bytes_read, const std::string& /*token*/, const std::exception& /*error*/) {
    return stop(fmt::format("the JSON is damaged or cut short at offset {}", bytes_read - 1));
  }

  Result<Document> result() && {
    if (!error_.empty()) return fail({.message = error_});
    return std::move(document_);
  }

 private:
  bool stop(std::string why) {
    error_ = std::move(why);
    return false;
  }

  bool place(Document::Id id) {
    if (document_.size() > kMaxValues) return stop(fmt::format("the JSON has more than {} values", kMaxValues));
    if (!open_.empty()) document_[open_.back()].items.push_back(id);
    return true;
  }

  bool open(Kind kind) {
    if (open_.size() == kMaxDepth) return stop(fmt::format("the JSON nests more than {} deep", kMaxDepth));
    const Document::Id id = document_.add(kind);
    if (!place(id)) return false;
    open_.push_back(id);
    return true;
  }

  Document document_;
  std::vector<Document::Id> open_;
  std::string error_;
};

}  // namespace

Result<Document> read_json(std::string_view bytes) {
  if (bytes.size() > kMaxBytes) return fail({.message = fmt::format("it is larger than {} MiB", kMaxBytes >> 20)});
  Builder builder;
  nlohmann::json::sax_parse(bytes, &builder);
  return std::move(builder).result();
}

}  // namespace meshci::triage::flight
