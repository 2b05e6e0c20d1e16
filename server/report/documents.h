#pragma once

// A document is what --json prints or a route returns. Each is a struct. Its `fields`, in the .cpp file beside it,
// gives both its JSON and its schema, and the dashboard's types are made from the schemas. docs/commands.md describes
// each.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/core/error.h"
#include "common/core/json.h"

namespace meshci {
class Schemas;
}

namespace meshci::report {

// Indented text ends with a newline. One line does not, and suits a stream's event or a long list of small things.
enum class Layout { indented, one_line };

// Both are compiled once for each document, where document_codec.h's macros name it.
template <class Document>
std::string to_json(const Document& document, Layout layout = Layout::indented);
template <class Document>
Json schema_of(Schemas& all);

// A string literal as a template argument.
template <std::size_t kSize>
struct Key {
  char text[kSize] = {};
  constexpr Key(const char (&literal)[kSize]) { std::ranges::copy(literal, text); }
};

// A document that is one list: {"key": [...]}
template <Key kKey, class Item>
struct List {
  std::vector<Item> items;
};

// Where the next page begins. It is empty on the last page.
using Cursor = std::optional<std::int64_t>;

// A list's document with `next_cursor` added.
template <class Listed>
struct Page {
  Listed list;
  Cursor next;
};

// What any command prints when it exits with status 2 or 3.
struct ErrorDocument {
  InputError error;
};

}  // namespace meshci::report
