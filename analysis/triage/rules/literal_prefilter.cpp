#include "analysis/triage/rules/literal_prefilter.h"

#include <hs.h>

#include <algorithm>
#include <cassert>
#include <mutex>
#include <numeric>

#include <re2/filtered_re2.h>
#include <re2/re2.h>

#include "common/core/error.h"

namespace meshci::triage {

std::optional<std::vector<std::string>> words_needed_by(const std::string& pattern) {
  constexpr int kShortestWord = 3;
  re2::FilteredRE2 filter(kShortestWord);
  int id = 0;
  std::vector<std::string> atoms;
  if (filter.Add(pattern, RE2::Options(RE2::Latin1), &id) != RE2::NoError) return std::nullopt;
  filter.Compile(&atoms);
  const auto could_match = [&](const std::vector<int>& present) {
    std::vector<int> patterns;
    filter.AllPotentials(present, &patterns);
    return !patterns.empty();
  };
  if (could_match({})) return std::nullopt;

  // A match needs several atoms together, so one of each such set is enough. Short atoms are common, so they go first.
  std::vector<int> by_length(atoms.size());
  std::iota(by_length.begin(), by_length.end(), 0);
  std::ranges::stable_sort(by_length, {}, [&](int atom) { return atoms[atom].size(); });
  std::vector<int> let_go;
  std::vector<std::string> needed;
  for (const int atom : by_length) {
    let_go.push_back(atom);
    if (!could_match(let_go)) continue;
    let_go.pop_back();
    needed.push_back(atoms[atom]);
  }
  return needed;
}

struct LiteralPrefilter::Database {
  using Scratch = std::unique_ptr<hs_scratch_t, decltype(&hs_free_scratch)>;

  // Each search needs scratch space of its own.
  Scratch borrow() {
    const std::lock_guard lock(lending);
    if (spare.empty()) {
      hs_scratch_t* fresh = nullptr;
      if (hs_alloc_scratch(compiled, &fresh) != HS_SUCCESS)
        throw EnvironmentError("Vectorscan cannot run on this processor, or has no memory");
      return {fresh, hs_free_scratch};
    }
    Scratch scratch = std::move(spare.back());
    spare.pop_back();
    return scratch;
  }

  void give_back(Scratch scratch) {
    const std::lock_guard lock(lending);
    spare.push_back(std::move(scratch));
  }

  hs_database_t* compiled = nullptr;
  std::vector<Scratch> spare;
  std::mutex lending;
};

LiteralPrefilter::LiteralPrefilter(const std::vector<Word>& words) : database_(std::make_unique<Database>()) {
  assert(!words.empty());
  std::vector<const char*> texts;
  std::vector<std::size_t> lengths;
  std::vector<unsigned> owners;
  for (const Word& word : words) {
    texts.push_back(word.text.data());
    lengths.push_back(word.text.size());
    owners.push_back(word.owner);
  }
  const std::vector<unsigned> flags(words.size(), HS_FLAG_CASELESS);
  hs_compile_error_t* error = nullptr;
  if (hs_compile_lit_multi(texts.data(), flags.data(), owners.data(), lengths.data(), words.size(), HS_MODE_BLOCK,
                           nullptr, &database_->compiled, &error) != HS_SUCCESS) {
    const std::string message = error->message;
    hs_free_compile_error(error);
    throw EnvironmentError("Vectorscan cannot compile the triage rules: " + message);
  }
}

LiteralPrefilter::~LiteralPrefilter() { hs_free_database(database_->compiled); }

std::vector<LiteralPrefilter::Hit> LiteralPrefilter::hits_in(std::string_view text) const {
  std::vector<Hit> hits;
  if (text.empty()) return hits;
  const auto note = [](unsigned owner, unsigned long long /*start*/, unsigned long long end, unsigned /*flags*/,
                       void* list) {
    static_cast<std::vector<Hit>*>(list)->push_back({end, owner});
    return 0;
  };
  Database::Scratch scratch = database_->borrow();
  hs_scan(database_->compiled, text.data(), text.size(), 0, scratch.get(), note, &hits);
  database_->give_back(std::move(scratch));
  return hits;
}

}  // namespace meshci::triage
