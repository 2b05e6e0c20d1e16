#include "analysis/triage/summary/findings.h"

#include "analysis/triage/summary/signature.h"

namespace meshci::triage {

Diagnosis diagnose_findings(const std::vector<Finding>& findings, std::string_view job, const RuleBook& rules) {
  Diagnosis diagnosis{.category = Category::regression, .advice = rules.advice_for(Category::regression)};
  std::string kinds;
  for (const Finding& finding : findings) {
    if (finding.severity != Severity::error) continue;
    diagnosis.summary += kinds.empty() ? finding.message : "; also " + std::string(name_of(finding.kind));
    if (finding.kind == FindingKind::golden_invalid)
      diagnosis.advice = "Replace the file: `meshci golden accept` writes it from a run.";
    kinds += std::string(name_of(finding.kind)) + " ";
  }
  diagnosis.signature = signature_of(Category::regression, {.message = kinds}, job);
  return diagnosis;
}

}  // namespace meshci::triage
