#pragma once
#include <map>
#include <string>

#include "option_sources.h"

// An option that hides something is honoured or refused, never ignored. Each function throws Error for one
// that would be.
namespace rowcast {

// For a setting that is about to be dropped: it is unknown, removed, or not read from its source.
void refuse_if_it_hides(const Setting& setting);

// For a setting that another in the same source replaces.
void refuse_to_replace_if_it_hides(const Setting& setting, const Setting& replacement);

// For a key at the top of a Pulsar sink's file, of which only the map `configs` is read.
void refuse_beside_sink_settings(std::string_view key, std::string_view path);

// For those that the command, the destination or the format does not use.
void refuse_unused_hiding(const Options& options,
                          const std::map<std::string, Setting, std::less<>>& settings);

}  // namespace rowcast
