#pragma once
#include <string>

#include "rowcast/options/loading.h"

// An option that hides something is honoured or refused, never ignored. Each refuse_ function throws Error
// for one that would be ignored.
namespace rowcast {

// Whether a setting of a supported option asks to leave out, mask or encrypt something.
bool hides(const Setting& setting);
bool is_debezium_property(std::string_view name);
// The name and origin for a message. The salt in a name is left out.
std::string shown_setting(const Setting& setting);

// Judges a setting that is about to be dropped because it is unknown, removed, or not read from its source.
void refuse_if_it_hides(const OptionTable& table, const Setting& setting);

// Judges a setting that another in the same source replaces.
void refuse_to_replace_if_it_hides(const Setting& setting, const Setting& replacement);

// Judges a key at the top of a Pulsar sink's file, of which only the map `configs` is read.
void refuse_beside_sink_settings(std::string_view key, std::string_view path);

}  // namespace rowcast
