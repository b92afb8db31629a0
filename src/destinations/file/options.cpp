#include "rowcast/destinations/kind.h"

namespace rowcast {

DestinationKind file_kind() {
  using namespace declare;
  const std::vector<OptionSpec> options = {
      only(kDaemon, text("output_file", "FILE", "", "The file producer appends to this. SIGHUP reopens it.")),
  };
  return {.manual_name = "a file",
          .options = {"producer", "Where messages go", options},
          .required = {{"output_file", "a file to write to", "FILE"}}};
}

}  // namespace rowcast
