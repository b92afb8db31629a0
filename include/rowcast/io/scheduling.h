#pragma once
#include <chrono>

namespace rowcast {

constexpr std::chrono::microseconds kShortTimeSlice(500);

// Lets this thread, and those that it starts later, get a busy core soon after they wake. Their share of it,
// their policy and their niceness stay as they are. It is only advice, which Linux follows from 6.12 on.
void ask_for_short_time_slices();

// Returns this thread's time slice, or zero where the kernel does not say.
std::chrono::nanoseconds time_slice();

}  // namespace rowcast
