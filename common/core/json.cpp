#include "common/core/json.h"

#include <utility>

#include "common/core/json_agent_fields.h"
#include "common/core/json_history_fields.h"

namespace meshci {
namespace {

template <std::size_t... Index>
Fact decode_alternative(std::size_t index, std::string_view text, std::index_sequence<Index...> /*all*/) {
  Fact fact;
  ((index == Index ? void(fact = decode<std::variant_alternative_t<Index, Fact>>(text)) : void()), ...);
  return fact;
}

}  // namespace

MESHCI_CODEC(Bisection);
MESHCI_CODEC(BisectionGoal);
MESHCI_CODEC(Diagnosis);
MESHCI_CODEC(EngineJob);
MESHCI_CODEC(Environment);
MESHCI_CODEC(Inquiry);
MESHCI_CODEC(Launch);
MESHCI_CODEC(Ledger);
MESHCI_CODEC(NodeCard);
MESHCI_CODEC(NodeReport);
MESHCI_CODEC(Origin);
MESHCI_CODEC(Placement);
MESHCI_CODEC(JobPlan);
MESHCI_CODEC(Policy);
MESHCI_CODEC(Selection);
MESHCI_CODEC(Trigger);
MESHCI_CODEC(Variables);
MESHCI_CODEC(Work);
MESHCI_CODEC(std::string);
MESHCI_CODEC(std::vector<Cluster>);
MESHCI_CODEC(std::vector<Finding>);
MESHCI_CODEC(std::vector<SkippedRecipe>);

std::string encode_fact(const Fact& fact) {
  return std::visit([](const auto& alternative) { return encode(alternative); }, fact);
}

Fact decode_fact(EventKind kind, std::string_view text) {
  return decode_alternative(static_cast<std::size_t>(kind), text,
                            std::make_index_sequence<std::variant_size_v<Fact>>());
}

std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace meshci
