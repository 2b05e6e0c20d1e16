#pragma once

// The data that the JSON and pickle readers produce. Values refer to each other by index, so a value that a pickle
// shares is stored once, and freeing deeply nested data cannot overflow the stack.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/core/error.h"

namespace meshci::triage::flight {

// A dump of 2,000 entries has about 2 MB and 200,000 values, nested 5 deep.
constexpr std::size_t kMaxBytes = std::size_t{128} << 20;
constexpr std::size_t kMaxValues = 8'000'000;
constexpr std::size_t kMaxDepth = 32;

class Document {
 public:
  using Id = std::uint32_t;
  // A boolean is an integer. `other` is all that the analysis never reads: null, floats, huge integers.
  enum class Kind : std::uint8_t { other, integer, text, list, map };

  struct Node {
    Kind kind = Kind::other;
    std::uint32_t length = 0;  // The length of a text.
    std::int64_t number = 0;   // An integer's value, or the offset at which a text begins.
    std::vector<Id> items;     // A map's keys and values alternate.
  };

  Id add(Kind kind, std::int64_t number = 0);
  Id add_text(std::string_view text);

  Node& operator[](Id id) { return nodes_[id]; }
  const Node& operator[](Id id) const { return nodes_[id]; }
  std::string_view text_of(const Node& node) const;
  std::size_t size() const { return nodes_.size(); }

  Id root = 0;

 private:
  std::vector<Node> nodes_;
  std::string texts_;
};

// A view of one value. Asking for what is not there, or is of another kind, gives an empty answer.
class Value {
 public:
  Value() = default;
  explicit Value(const Document& document) : Value(document, document.root) {}

  bool is(Document::Kind kind) const { return node_ != nullptr && node_->kind == kind; }
  std::string_view text() const;
  // PyTorch's JSON has some numbers as strings, so those count too.
  std::optional<std::int64_t> integer() const;

  Value operator[](std::string_view key) const;
  Value at(std::size_t index) const;
  std::vector<Value> items() const;
  std::vector<std::pair<std::string_view, Value>> fields() const;

 private:
  Value(const Document& document, Document::Id id) : document_(&document), node_(&document[id]) {}

  const Document* document_ = nullptr;
  const Document::Node* node_ = nullptr;
};

// json.cpp
// Reads JSON within the limits of document.h. An error has only its message.
Result<Document> read_json(std::string_view bytes);

// pickle.cpp
// Reads a pickle of protocol 2 to 5 that holds only plain data. Tuples and sets become lists, and bytes become text.
// It refuses every opcode that imports, constructs or calls, and data that is too large or too deep once what the
// pickle shares is counted at each use. An error has only its message.
Result<Document> read_pickle(std::string_view bytes);

}  // namespace meshci::triage::flight
