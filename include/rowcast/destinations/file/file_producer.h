#pragma once
#include <memory>
#include <string>

#include "rowcast/delivery/producer.h"
#include "rowcast/formats/format.h"

// Destinations that take one message a line. If the format routes its messages, each line is a record with
// the topic, the key and the value.
namespace rowcast {

std::unique_ptr<Producer> make_stdout_producer(std::unique_ptr<Format> format, std::size_t memory_limit);

// Appends to `path`. After a crash it leaves out the replayed messages that the file already has.
std::unique_ptr<Producer> make_file_producer(const std::string& path, std::unique_ptr<Format> format,
                                             std::size_t memory_limit);

}  // namespace rowcast
