#pragma once
#include "rowcast/mysql/source.h"

namespace rowcast {

struct ListedStretch {
  Coordinates end;  // This is a boundary between transactions. Before it, there are only rows.
  // Whether it ended at a statement, after which another listing may pay again.
  bool ends_at_statement = false;
};

// Passes over the transactions from that boundary on which have rows and no statement. The server lists their
// events without sending the rows, which is several times as quick as the binlog if the events are large. It
// gives up where they are small, and where the server cannot list them without holding up its writers.
ListedStretch pass_over_rows(Source& source, const Coordinates& from, const Coordinates& until);

}  // namespace rowcast
