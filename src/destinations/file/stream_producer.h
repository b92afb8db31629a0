#pragma once
#include <memory>
#include <string>

#include "rowcast/delivery/producer.h"
#include "rowcast/formats/format.h"
#include "rowcast/io/file.h"

namespace rowcast {

// For a pipe or a device, which has no past to match a replay with.
std::unique_ptr<Producer> make_pipe_producer(const std::string& path, std::unique_ptr<Format> format,
                                             std::size_t memory_limit);

// For a file that cannot be made anew, since only a descriptor leads to it.
[[noreturn]] void fail_as_deleted(const File& file);

}  // namespace rowcast
