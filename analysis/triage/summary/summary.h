#pragma once

// What is added to a diagnosis once its cause is known.

#include <string>
#include <string_view>
#include <vector>

#include "analysis/triage/cause/stages.h"
#include "analysis/triage/scan/clue.h"
#include "common/core/diagnosis.h"

namespace meshci::triage {

// oom.cpp
// Adds the numbers, the step and the phase to the diagnosis of an out-of-memory error. For device memory it also writes
// the summary, and advises only remedies that neither the job's settings nor the traceback shows to be on.
void explain_oom(const Clue& clue, const ScannedLog& scanned, bool has_advice_of_rule, Diagnosis& diagnosis);

// symptoms.cpp
// Lists other errors that a reader could take for the cause, one of each category, with why each is not. `root` is null
// if there is no failure.
std::vector<Symptom> symptoms_of(const Clue* root, const Diagnosis& diagnosis, const Episode& episode);

// signature.cpp
// Returns the message without the parts that differ between ranks, hosts, checkouts and nights.
std::string generalised(std::string_view message);

// Returns whether many different bugs print the same message as this clue.
bool is_generic(const Clue& clue);

// Returns sixteen hex digits. Generic clues are told apart by their place in the code, or failing that by `job`.
std::string signature_of(Category category, const Clue& clue, std::string_view job);

}  // namespace meshci::triage
