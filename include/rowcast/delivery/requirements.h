#pragma once
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "rowcast/formats/name_rules.h"

namespace rowcast {

enum class Payload {
  kMessages,  // The bytes that a Format has encoded.
  kRows,      // Cells, with every schema change and TRUNCATE, whatever the options for messages say.
};

// How a destination with topics wants its messages addressed.
struct Routing {
  std::string_view topic_option;  // The option that holds the template, for error messages.
  std::string topic;              // That template, without the prefix.
  std::string topic_prefix;  // The producer puts it before each topic, and the name rules do not cover it.
  NameRules names;
  bool native_headers = false;  // Whether a message can carry headers beside its key and value.
};

// What a destination needs of the pipeline.
struct Requirements {
  Payload payload = Payload::kMessages;
  // Without routing, messages get a topic and a key only if output_records asks for them.
  std::optional<Routing> routing;

  // A commit stores the checkpoint in the destination, atomically with the changes.
  bool stores_checkpoint = false;
  // Nothing that is sent after a commit can outlast a crash without it, so nothing has to wait for it.
  bool commits_in_order = false;
  // Commits fall only between source transactions, and a stop gives up what is not committed.
  bool whole_transactions = false;
  // A commit comes before each transaction that has a schema change or a TRUNCATE.
  bool checkpoint_before_ddl = false;
  // How often to commit while there is a backlog.
  std::chrono::milliseconds checkpoint_interval{200};
  // How often to commit while the stream keeps up. Set it where readers see nothing before the commit.
  std::optional<std::chrono::milliseconds> visibility_interval;
};

}  // namespace rowcast
