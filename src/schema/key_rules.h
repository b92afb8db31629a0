#pragma once
#include <string>
#include <vector>

#include "rowcast/base/server_version.h"
#include "rowcast/schema/table.h"

// What the servers work out for themselves about a key.
namespace rowcast {

// Adds a key unless another serves its foreign key, and drops one that it now serves.
void add_key(std::vector<Key>& keys, Key key);
// Names the keys that have no name yet.
void name_keys(std::vector<Key>& keys);

// `parts` holds the table's column for each of the key's.
void settle_prefixes(Key& key, const std::vector<const Column*>& parts);
void settle_order(Key& key, const std::vector<const Column*>& parts, const ServerVersion& server);
void settle_hidden_columns(Key& key, const std::vector<const Column*>& parts, std::string_view engine,
                           const ServerVersion& server);
// Keys are kept in the order of this number: the primary key, the best stand-ins for one, then the rest.
int key_rank(const Key& key, const std::vector<const Column*>& parts);

}  // namespace rowcast
