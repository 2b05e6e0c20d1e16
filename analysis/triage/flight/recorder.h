#pragma once

#include <string>
#include <string_view>

#include "analysis/triage/flight/waits.h"
#include "common/core/diagnosis.h"
#include "common/core/error.h"

namespace meshci::triage {

// Diagnoses a hang from the dumps of PyTorch's flight recorder. docs/flight-recorder.md says what it concludes.
class FlightRecorder {
 public:
  // Adds one rank's dump, JSON or pickle, and keeps only a summary. The rank is the number that ends the file's stem.
  // After an error the dump is left out, and its rank counts as having left none.
  Result<void> add(const std::string& file_name, std::string_view bytes);

  // The result has no signature. Its summary, up to the first colon, contains no rank or number.
  Diagnosis diagnosis() const;

 private:
  flight::Dumps dumps_;
  flight::MemberPool member_pool_;
};

}  // namespace meshci::triage
