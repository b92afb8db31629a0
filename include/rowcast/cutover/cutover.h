#pragma once
#include <chrono>
#include <functional>

#include "rowcast/delivery/producer.h"
#include "rowcast/verify/verify.h"

namespace rowcast {

// The stopped daemon. Both calls go on from the copy's checkpoint, and return at the end of the binlog.
struct StoppedDaemon {
  // Brings the changes and the pending snapshots to the copy.
  std::function<void()> catch_up;
  // Sends the changes to that producer instead, and saves nothing.
  std::function<void(Producer&)> replay;
};

struct CutoverConfig {
  VerifyConfig verify;
  std::chrono::seconds watch{0};
  std::string state_database;  // Its tables may be a daemon's state, which is not missing from the copy.
};

using PrintLine = std::function<void(std::string_view)>;

// Catches the copy up, verifies it, and gives it what an application needs. It changes no definition unless
// the result is kEqual. Throws Error if a captured table still changes. After any failure it can run again.
VerifyOutcome cut_over(Source& source, const StoppedDaemon& daemon, const CutoverConfig& config,
                       const PrintLine& print);

// Prints what cut_over() would run on the copy as it is now, as a script. It changes nothing.
void print_cutover(Source& source, const CutoverConfig& config, const PrintLine& print);

}  // namespace rowcast
