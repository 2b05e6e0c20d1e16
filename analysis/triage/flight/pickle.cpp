#include <algorithm>
#include <array>
#include <limits>

#include <fmt/format.h>

#include "analysis/triage/flight/document.h"

namespace meshci::triage::flight {
namespace {

using Id = Document::Id;
using Kind = Document::Kind;

// These are the opcodes of plain data, named as in Python's Lib/pickletools.py.
enum class Opcode : std::uint8_t {
  mark = '(',
  empty_tuple = ')',
  stop = '.',
  pop = '0',
  pop_mark = '1',
  dup = '2',
  binbytes = 'B',
  short_binbytes = 'C',
  binfloat = 'G',
  binint = 'J',
  binint1 = 'K',
  binint2 = 'M',
  none = 'N',
  binstring = 'T',
  short_binstring = 'U',
  binunicode = 'X',
  empty_list = ']',
  append = 'a',
  dict = 'd',
  appends = 'e',
  binget = 'h',
  long_binget = 'j',
  list = 'l',
  binput = 'q',
  long_binput = 'r',
  setitem = 's',
  tuple = 't',
  setitems = 'u',
  empty_dict = '}',
  proto = 0x80,
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  newtrue = 0x88,
  newfalse = 0x89,
  long1 = 0x8a,
  long4 = 0x8b,
  short_binunicode = 0x8c,
  binunicode8 = 0x8d,
  binbytes8 = 0x8e,
  empty_set = 0x8f,
  additems = 0x90,
  frozenset = 0x91,
  memoize = 0x94,
  frame = 0x95,
  bytearray8 = 0x96,
};

// Every other opcode is refused. This table only supplies names for the error message.
constexpr auto kUnsafe = std::to_array<std::pair<std::uint8_t, std::string_view>>({
    {'P', "PERSID"},
    {'Q', "BINPERSID"},
    {'R', "REDUCE"},
    {'b', "BUILD"},
    {'c', "GLOBAL"},
    {'i', "INST"},
    {'o', "OBJ"},
    {0x81, "NEWOBJ"},
    {0x82, "EXT1"},
    {0x83, "EXT2"},
    {0x84, "EXT4"},
    {0x92, "NEWOBJ_EX"},
    {0x93, "STACK_GLOBAL"},
    {0x97, "NEXT_BUFFER"},
    {0x98, "READONLY_BUFFER"},
});

// This limits the values for each byte of the file. Dumps share their stack frames, which gives them up to about 10.
constexpr std::size_t kMaxExpansion = 64;
constexpr std::size_t kBytesPerValue = 16;  // A text counts as one value for each this many bytes.
constexpr Id kUnset = std::numeric_limits<Id>::max();

// This exception is caught within this file. It saves checking the result of every read.
class PickleError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Unpickler {
 public:
  explicit Unpickler(std::string_view bytes) : bytes_(bytes) {}

  Document run() && {
    if (next_opcode() != Opcode::proto) refuse("it does not begin with a protocol from 2 to 5");
    check_protocol();
    for (Opcode opcode = next_opcode(); opcode != Opcode::stop; opcode = next_opcode()) {
      if (!push_scalar(opcode) && !build_container(opcode) && !run_stack_opcode(opcode)) refuse_opcode(opcode);
    }
    if (stack_.size() != 1 || !marks_.empty()) refuse("it does not end with exactly one value");
    document_.root = stack_.back();
    return std::move(document_);
  }

 private:
  bool push_scalar(Opcode opcode) {
    switch (opcode) {
      case Opcode::none:
        return push(document_.add(Kind::other));
      case Opcode::newtrue:
      case Opcode::newfalse:
        return push(document_.add(Kind::integer, opcode == Opcode::newtrue ? 1 : 0));
      case Opcode::binint1:
        return push(document_.add(Kind::integer, static_cast<std::int64_t>(take_unsigned(1))));
      case Opcode::binint2:
        return push(document_.add(Kind::integer, static_cast<std::int64_t>(take_unsigned(2))));
      case Opcode::binint:
        return push_signed(4);
      case Opcode::long1:
        return push_signed(take_unsigned(1));
      case Opcode::long4:
        return push_signed(take_unsigned(4));
      case Opcode::binfloat:
        take(8);
        return push(document_.add(Kind::other));
      case Opcode::short_binunicode:
      case Opcode::short_binbytes:
      case Opcode::short_binstring:
        return push(document_.add_text(take(take_unsigned(1))));
      case Opcode::binunicode:
      case Opcode::binbytes:
      case Opcode::binstring:
        return push(document_.add_text(take(take_unsigned(4))));
      case Opcode::binunicode8:
      case Opcode::binbytes8:
      case Opcode::bytearray8:
        return push(document_.add_text(take(take_unsigned(8))));
      default:
        return false;
    }
  }

  bool build_container(Opcode opcode) {
    switch (opcode) {
      case Opcode::empty_list:
      case Opcode::empty_tuple:
      case Opcode::empty_set:
        return push(document_.add(Kind::list));
      case Opcode::empty_dict:
        return push(document_.add(Kind::map));
      case Opcode::tuple1:
        return collect(Kind::list, last(1));
      case Opcode::tuple2:
        return collect(Kind::list, last(2));
      case Opcode::tuple3:
        return collect(Kind::list, last(3));
      case Opcode::tuple:
      case Opcode::list:
      case Opcode::frozenset:
        return collect(Kind::list, pop_mark());
      case Opcode::dict:
        return collect(Kind::map, pop_mark());
      case Opcode::append:
        return extend(Kind::list, last(1));
      case Opcode::appends:
      case Opcode::additems:
        return extend(Kind::list, pop_mark());
      case Opcode::setitem:
        return extend(Kind::map, last(2));
      case Opcode::setitems:
        return extend(Kind::map, pop_mark());
      default:
        return false;
    }
  }

  bool run_stack_opcode(Opcode opcode) {
    switch (opcode) {
      case Opcode::frame:  // A frame is only a hint for buffering.
        take(8);
        return true;
      case Opcode::mark:
        count_value();
        marks_.push_back(stack_.size());
        return true;
      case Opcode::pop:
        stack_.resize(last(1));
        return true;
      case Opcode::pop_mark:
        stack_.resize(pop_mark());
        return true;
      case Opcode::dup:
        return push(stack_[last(1)]);
      case Opcode::binput:
        return remember(take_unsigned(1));
      case Opcode::long_binput:
        return remember(take_unsigned(4));
      case Opcode::memoize:
        return remember(memo_.size());
      case Opcode::binget:
        return recall(take_unsigned(1));
      case Opcode::long_binget:
        return recall(take_unsigned(4));
      default:
        return false;
    }
  }

  [[noreturn]] void refuse(std::string_view why) const {
    throw PickleError(fmt::format("the pickle is refused at offset {}: {}", opcode_at_, why));
  }

  [[noreturn]] void refuse_opcode(Opcode opcode) const {
    const auto code = static_cast<std::uint8_t>(opcode);
    for (const auto& [unsafe, name] : kUnsafe) {
      if (unsafe == code) refuse(fmt::format("opcode {} could construct an object or call code", name));
    }
    refuse(fmt::format("opcode 0x{:02x} is not plain data of protocols 2 to 5", code));
  }

  void check_protocol() {
    const std::uint64_t protocol = take_unsigned(1);
    if (protocol < 2 || protocol > 5) refuse(fmt::format("its protocol is {}, not 2 to 5", protocol));
  }

  std::string_view take(std::uint64_t count) {
    if (count > bytes_.size() - at_) refuse("it is cut short");
    at_ += count;
    return bytes_.substr(at_ - count, count);
  }

  std::uint64_t take_unsigned(std::size_t width) {
    const std::string_view digits = take(width);
    std::uint64_t number = 0;
    for (std::size_t at = width; at > 0; --at) number = number << 8U | static_cast<std::uint8_t>(digits[at - 1]);
    return number;
  }

  Opcode next_opcode() {
    opcode_at_ = at_;
    return static_cast<Opcode>(take_unsigned(1));
  }

  void count_value() {
    if (++values_ > kMaxValues) refuse(fmt::format("it has more than {} values", kMaxValues));
  }

  bool push(Id id) {
    count_value();
    stack_.push_back(id);
    return true;
  }

  bool push_signed(std::uint64_t width) {
    if (width > 8) {
      take(width);
      return push(document_.add(Kind::other));
    }
    const std::uint64_t sign_bit = width == 0 ? 0 : std::uint64_t{1} << (8 * width - 1);
    return push(document_.add(Kind::integer, static_cast<std::int64_t>((take_unsigned(width) ^ sign_bit) - sign_bit)));
  }

  // Returns where the top `count` values begin. As in Python, values under a mark are out of reach.
  std::size_t last(std::size_t count) const {
    if (stack_.size() < count + (marks_.empty() ? 0 : marks_.back())) refuse("an opcode lacks its operands");
    return stack_.size() - count;
  }

  std::size_t pop_mark() {
    if (marks_.empty()) refuse("an opcode lacks its mark");
    const std::size_t begin = marks_.back();
    marks_.pop_back();
    return begin;
  }

  void move_into(Id container, std::size_t begin) {
    Document::Node& node = document_[container];
    if (node.kind == Kind::map && (stack_.size() - begin) % 2 != 0) refuse("a key has no value");
    node.items.insert(node.items.end(), stack_.begin() + static_cast<std::ptrdiff_t>(begin), stack_.end());
    stack_.resize(begin);
  }

  bool collect(Kind kind, std::size_t begin) {
    const Id container = document_.add(kind);
    move_into(container, begin);
    return push(container);
  }

  bool extend(Kind kind, std::size_t begin) {
    const Id container = stack_[last(stack_.size() - begin + 1)];
    if (document_[container].kind != kind) refuse("it adds to a value of the wrong kind");
    move_into(container, begin);
    return true;
  }

  bool remember(std::uint64_t slot) {
    // Picklers number the slots in turn, so a short file cannot need a high one.
    if (slot > std::min(bytes_.size() + 255, kMaxValues)) refuse("a memo slot is out of range");
    if (slot >= memo_.size()) memo_.resize(slot + 1, kUnset);
    memo_[slot] = stack_[last(1)];
    return true;
  }

  bool recall(std::uint64_t slot) {
    if (slot >= memo_.size() || memo_[slot] == kUnset) refuse("it reads a memo slot that was never written");
    return push(memo_[slot]);
  }

  std::string_view bytes_;
  std::size_t at_ = 0;
  std::size_t opcode_at_ = 0;
  std::size_t values_ = 0;
  Document document_;
  std::vector<Id> stack_;
  std::vector<std::size_t> marks_;
  std::vector<Id> memo_;
};

// Measures the data with each shared value counted at every use, while visiting each container only once.
class SizeCheck {
 public:
  SizeCheck(const Document& document, std::size_t limit)
      : document_(document), limit_(limit), known_(document.size()) {}

  struct Extent {
    std::size_t values = 0;  // It is 0 until it has been measured.
    std::size_t depth = 0;
  };

  // A container that holds itself is caught by the limit on depth.
  Extent measure(Id id, std::size_t above) {
    if (above + known_[id].depth > kMaxDepth) {
      throw PickleError(fmt::format("the pickle is refused: it nests more than {} deep", kMaxDepth));
    }
    if (known_[id].values != 0) return known_[id];
    Extent extent{.values = 1 + document_[id].length / kBytesPerValue};
    for (const Id item : document_[id].items) {
      const Extent inner = measure(item, above + 1);
      extent = {extent.values + inner.values, std::max(extent.depth, inner.depth + 1)};
      if (extent.values > limit_) throw PickleError("the pickle is refused: its memo expands too far for its size");
    }
    return known_[id] = extent;
  }

 private:
  const Document& document_;
  std::size_t limit_;
  std::vector<Extent> known_;
};

}  // namespace

Result<Document> read_pickle(std::string_view bytes) {
  if (bytes.size() > kMaxBytes) return fail({.message = fmt::format("it is larger than {} MiB", kMaxBytes >> 20)});
  try {
    Document document = Unpickler(bytes).run();
    SizeCheck(document, bytes.size() * kMaxExpansion).measure(document.root, 0);
    return document;
  } catch (const PickleError& error) {
    return fail({.message = error.what()});
  }
}

}  // namespace meshci::triage::flight
