#pragma once

// The parts that the tests' logs are made of.

#include <algorithm>
#include <string>

#include "analysis/triage/diagnose.h"

namespace meshci::triage {

inline ByteSource source_of(std::string_view log) {
  return [log](std::span<char> buffer) mutable {
    const std::size_t size = log.copy(buffer.data(), buffer.size());
    log.remove_prefix(size);
    return size;
  };
}

inline Diagnosis diagnosis_of(std::string_view log, const RuleBook& rules = RuleBook::built_in(),
                              SkimSizes sizes = {}) {
  return diagnose(source_of(log), rules, sizes);
}

inline std::string behind(const std::string& prefix, std::string_view lines) {
  std::string text;
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
    text += prefix + std::string(line) + "\n";
  }
  return text;
}

// `frames` stand between the program's top and the exception.
inline std::string uncaught(const std::string& exception,
                            const std::string& frames = "  File \"/work/model.py\", line 9, in forward\n") {
  return "Traceback (most recent call last):\n  File \"/work/train.py\", line 70, in <module>\n    main()\n" + frames +
         exception + "\n";
}

inline std::string caught(const std::string& exception) {
  return "Traceback (most recent call last):\n  File \"/work/data.py\", line 12, in read\n    raise error\n" +
         exception + "\n";
}

inline std::string on_rank(int rank, const std::string& lines) {
  return behind("[rank" + std::to_string(rank) + "]: ", lines);
}

inline std::string steps(int from, int to, const std::string& loss = "2.5") {
  std::string text;
  for (int step = from; step <= to; ++step) text += "Epoch 1 iter " + std::to_string(step) + " loss=" + loss + "\n";
  return text;
}

// One entry of torchrun's table, on nodes of two ranks.
inline std::string table(int rank, int code, const std::string& traceback = "To enable traceback see: the docs") {
  return "Root Cause (first observed failure):\n[0]:\n  host      : node" + std::to_string(rank / 2) +
         "\n  rank      : " + std::to_string(rank) + " (local_rank: " + std::to_string(rank % 2) +
         ")\n  exitcode  : " + std::to_string(code) + " (pid: " + std::to_string(100 + rank) +
         ")\n  traceback : " + traceback + "\n";
}

}  // namespace meshci::triage
