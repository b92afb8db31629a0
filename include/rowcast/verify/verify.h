#pragma once
#include <chrono>

#include "rowcast/destinations/sql/copy.h"
#include "rowcast/mysql/source.h"
#include "rowcast/row/filter.h"

namespace rowcast {

struct VerifyConfig {
  sql::CopyConfig copy;
  Filter filter;
  bool repairs = false;
  std::chrono::seconds patience{3};  // It waits this long for a copy that makes no progress.
  std::uint64_t rows_per_second = 0;
  std::size_t connections = 1;
};

enum class VerifyOutcome {
  kEqual,  // The copy was equal, or has been repaired.
  kDifferent,
  kUnsure,  // No difference is known, but some rows kept changing.
};

constexpr int exit_status_of(VerifyOutcome outcome) {
  return outcome == VerifyOutcome::kEqual ? 0 : outcome == VerifyOutcome::kDifferent ? 3 : 4;
}

// Compares each captured table with its copy, and passes the findings to `print` line by line.
VerifyOutcome verify(Source& source, const VerifyConfig& config,
                     const std::function<void(std::string_view)>& print);

}  // namespace rowcast
