#pragma once
#include "rowcast/formats/debezium_config.h"
#include "rowcast/formats/format.h"
// These make the formats besides Maxwell's. Each throws Error for a bad topic template.

namespace rowcast {

std::unique_ptr<Format> make_debezium_format(const OutputConfig& output, const DebeziumConfig& config);
std::unique_ptr<Format> make_canal_format(const OutputConfig& config);
// It writes bare datums for a broker, and otherwise the blocks of a container file.
std::unique_ptr<Format> make_avro_format(const OutputConfig& config);

// Has the config's script, if any, run on each change before one of these formats takes it.
std::unique_ptr<Format> with_script(std::unique_ptr<Format> format, const OutputConfig& config);
// Has the options `rename` and `merge` applied to each change before any format takes it.
std::unique_ptr<Format> with_new_names(std::unique_ptr<Format> format, const Transforms& transforms);
// Has the option `mask` applied to each change before any format takes it.
std::unique_ptr<Format> with_masks(std::unique_ptr<Format> format, const Transforms& transforms);

}  // namespace rowcast
