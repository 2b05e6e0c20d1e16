#include "probes/checks/kl.h"

#include <algorithm>
#include <numeric>

#include "probes/checks/verdict.h"
#include "probes/device/threads.h"
#include "probes/model/routing.h"
#include "probes/ranks/wire.h"

namespace meshci::probes {
namespace {

// This much of a file is read at once. A CPU's pieces stay in its cache, and a GPU needs many rows to be busy.
constexpr std::size_t kCpuPieceBytes = 128 << 10;
constexpr std::size_t kGpuPieceBytes = 128 << 20;

// The statistics that are kept for each token.
struct Token {
  double kl = 0;
  double dot = 0;
  double reference_squares = 0;
  double candidate_squares = 0;
  std::int64_t same_greedy = 0;
};

Token token_of(const KlSums& sums) {
  return {sums.kl(), sums.dot, sums.reference.squares, sums.candidate.squares,
          sums.reference.greedy == sums.candidate.greedy ? 1 : 0};
}

std::vector<Token> tokens_of(Backend& backend, const Buffer& reference, const Buffer& candidate) {
  std::vector<Token> tokens(reference.rows);
  std::ranges::transform(kl_sums_of(backend, reference, candidate), tokens.begin(), token_of);
  return tokens;
}

// Reads a file's rows, with one buffer for each thread.
class RowReader {
 public:
  RowReader(Backend& backend, const StoredTensor& tensor)
      : backend_(backend), tensor_(tensor), file_(tensor.path), pieces_(backend.traits().threads) {}

  std::size_t row_bytes() const { return tensor_.shape.back() * size_of(tensor_.dtype); }

  Buffer read(Range rows, std::size_t thread) {
    std::vector<std::byte>& piece = pieces_[thread];
    piece.resize(rows.size() * row_bytes());
    file_.read(tensor_.offset + rows.begin * row_bytes(), piece);
    return backend_.borrow(tensor_.dtype, rows.size(), tensor_.shape.back(), piece.data());
  }

 private:
  Backend& backend_;
  const StoredTensor& tensor_;
  InputFile file_;
  std::vector<std::vector<std::byte>> pieces_;
};

std::vector<Token> stream(Backend& backend, const StoredTensor& reference, const StoredTensor& candidate, Range rows) {
  RowReader left(backend, reference);
  RowReader right(backend, candidate);
  const std::size_t piece_bytes = backend.traits().is_gpu ? kGpuPieceBytes : kCpuPieceBytes;
  // With a tiny vocabulary, the sums are larger than the rows.
  const std::size_t row_bytes = std::max({left.row_bytes(), right.row_bytes(), sizeof(KlSums)});
  const std::size_t at_once = std::max<std::size_t>(1, piece_bytes / row_bytes);

  std::vector<Token> tokens(rows.size());
  run_tasks(parts_needed(rows.size(), at_once), backend.traits().threads, [&](std::size_t task, std::size_t thread) {
    const std::size_t first = rows.begin + task * at_once;
    const Range piece{first, std::min(first + at_once, rows.end)};
    std::ranges::copy(tokens_of(backend, left.read(piece, thread), right.read(piece, thread)),
                      tokens.begin() + static_cast<std::ptrdiff_t>(task * at_once));
  });
  return tokens;
}

// Returns the index of the first NaN if there is one, and otherwise of the first largest value.
std::size_t worst_of(std::span<const Token> tokens) {
  std::size_t worst = 0;
  for (std::size_t token = 1; token < tokens.size() && !std::isnan(tokens[worst].kl); ++token) {
    if (!(tokens[token].kl <= tokens[worst].kl)) worst = token;
  }
  return worst;
}

double max_kl_of(std::span<const Token> tokens) { return tokens[worst_of(tokens)].kl; }

// Interpolates between neighbours, as numpy and torch.quantile do.
double percentile(std::span<const Token> tokens, double fraction) {
  if (std::isnan(max_kl_of(tokens))) return NAN;
  std::vector<double> values(tokens.size());
  std::ranges::transform(tokens, values.begin(), &Token::kl);
  std::ranges::sort(values);
  const double place = fraction * static_cast<double>(values.size() - 1);
  const double below = values[static_cast<std::size_t>(std::floor(place))];
  const double above = values[static_cast<std::size_t>(std::ceil(place))];
  return below == above ? below : below + (place - std::floor(place)) * (above - below);
}

double cosine_of(std::span<const Token> tokens) {
  Token sum;
  for (const Token& token : tokens) {
    sum.dot += token.dot;
    sum.reference_squares += token.reference_squares;
    sum.candidate_squares += token.candidate_squares;
  }
  const double lengths = std::sqrt(sum.reference_squares * sum.candidate_squares);
  if (lengths == 0) return sum.reference_squares == sum.candidate_squares ? 1 : 0;
  return std::clamp(sum.dot / lengths, -1.0, 1.0);
}

// Returns for how many leading tokens the greedy choices agree in every sequence.
std::size_t greedy_prefix_of(std::span<const Token> tokens, std::size_t sequence) {
  std::size_t prefix = sequence;
  for (std::size_t token = 0; token < tokens.size(); ++token) {
    if (tokens[token].same_greedy == 0) prefix = std::min(prefix, token % sequence);
  }
  return prefix;
}

Report summarise(std::span<const Token> tokens, std::size_t sequence, const KlLimits& limits) {
  const std::size_t worst = worst_of(tokens);
  const double max_kl = tokens[worst].kl;
  const double total =
      std::accumulate(tokens.begin(), tokens.end(), 0.0, [](double sum, auto& t) { return sum + t.kl; });
  const std::size_t prefix = greedy_prefix_of(tokens, sequence);
  Report report{.headline = {{"max_kl", max_kl},
                             {"threshold", limits.threshold},
                             {"mean_kl", total / static_cast<double>(tokens.size())},
                             {"p95_kl", percentile(tokens, 0.95)},
                             {"cosine", cosine_of(tokens)},
                             {"worst_token", worst},
                             {"greedy_prefix", prefix}},
                .details = {{"tokens", tokens.size()}}};
  const std::string token = "token " + std::to_string(worst);
  report.fail_if(std::isnan(max_kl), token + " has a logit that is NaN or +inf, or none above -inf");
  report.fail_if(std::isinf(max_kl), "at " + token + " the candidate rules out a word that the reference allows");
  report.fail_if(max_kl > limits.threshold, "at " + token + " the candidate is too far from the reference");
  report.fail_if(prefix < limits.min_prefix, "the greedy choices agree for only " + std::to_string(prefix) +
                                                 " tokens, and " + std::to_string(limits.min_prefix) + " are needed");
  return report;
}

}  // namespace

Buffer allocate_kl_sums(Backend& backend, std::size_t rows) {
  return backend.allocate(DType::i32, rows, sizeof(KlSums) / size_of(DType::i32));
}

std::vector<KlSums> kl_sums_of(Backend& backend, const Buffer& reference, const Buffer& candidate) {
  const Buffer out = allocate_kl_sums(backend, reference.rows);
  backend.kl_sums(out, reference, candidate);
  std::vector<KlSums> sums(reference.rows);
  backend.to_host(sums.data(), out);
  return sums;
}

Report probe_kl(Backend& backend, const StoredTensor& reference, const StoredTensor& candidate,
                const KlLimits& limits) {
  const Sizes& shape = reference.shape;
  const Range mine = split({0, reference.count() / shape.back()}, backend.world_size())[backend.rank()];
  const auto tokens = unpack<Token>(backend.store().gather(pack(stream(backend, reference, candidate, mine))));
  if (backend.rank() != 0) return {};
  Report report = summarise(tokens, shape.size() > 1 ? shape[shape.size() - 2] : 1, limits);
  report.details.push_back({"vocabulary", shape.back()});
  return report;
}

Report probe_rotary_kl(Backend& backend, bool round_frequencies, const KlLimits& limits) {
  const Buffer reference = rotary_reference(backend);
  const auto measure = [&](DType frequencies) {
    const std::vector<Token> mine = tokens_of(backend, reference, rotary_logits(backend, frequencies));
    return unpack<Token>(backend.store().gather(pack(mine)));
  };
  const std::vector<Token> all = measure(round_frequencies ? DType::bf16 : DType::f32);
  const std::vector<Token> guard = measure(DType::bf16);
  if (backend.rank() != 0) return {};

  const auto of_rank = [&](const std::vector<Token>& tokens, std::size_t rank) {
    return std::span(tokens).subspan(rank * reference.rows, reference.rows);
  };
  std::vector<bool> failed;
  double guard_kl = max_kl_of(guard);
  for (std::size_t rank = 0; rank < backend.world_size(); ++rank) {
    failed.push_back(!(max_kl_of(of_rank(all, rank)) <= limits.threshold));
    guard_kl = std::min(guard_kl, max_kl_of(of_rank(guard, rank)));
  }
  Report report = summarise(of_rank(all, worst_of(all) / reference.rows), reference.rows, limits);
  report.headline.push_back({"guard_kl", guard_kl});
  judge({max_kl_of(all), limits.threshold, guard_kl}, "the candidate is too far from the reference", report);
  report.at_fault = singled_out(failed);
  return report;
}

}  // namespace meshci::probes
