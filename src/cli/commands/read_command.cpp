#include <unistd.h>

#include "rowcast/base/log.h"
#include "rowcast/cli/commands.h"
#include "rowcast/cli/settings.h"
#include "rowcast/input/change_filter.h"
#include "rowcast/input/input.h"
#include "rowcast/input/printer.h"
#include "rowcast/io/file.h"
#include "rowcast/transform/transform_options.h"

namespace rowcast {

void read_command(const Options& options) {
  constexpr std::size_t kOutputBytes = std::size_t{64} << 10;
  const bool has_colour = isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
  const PrintStyle style = options.flag("json") ? PrintStyle::kJson
                           : has_colour         ? PrintStyle::kColour
                                                : PrintStyle::kPlain;
  const Filter rules(options.text("filter"));
  ChangeFilter filter(rules);
  const Transforms transforms(transform_config(options));
  const bool has_filter = options.given("filter");
  const auto input = open_input(input_config(options, AtEndOfTopic::kStop));
  File output = File::standard_output();
  MessageParser parser({.transforms = transforms});
  Buffer text;
  std::uint64_t undecoded = 0;
  const auto print = [&] {
    output.write(text.text());
    text.reset(2 * kOutputBytes);
  };
  try {
    InputMessage message;
    for (PopResult result{};
         (result = input->next(message, std::chrono::milliseconds(text.empty() ? 200 : 0))) !=
         PopResult::kClosed;) {
      try {
        if (result == PopResult::kItem)
          parser.parse(message, [&](const ParsedChange& change) {
            if (!has_filter || filter.includes(change))
              print_change(message, change, style, transforms, text);
          });
      } catch (const DecodeError& failure) {
        print();
        log::error("Cannot decode the message at {} of {}: {}.", message.place, message.stream,
                   failure.what());
        ++undecoded;
      }
      if (result == PopResult::kTimedOut || text.size() >= kOutputBytes) print();
    }
    print();
  } catch (const PipeClosed&) {
    return;  // A reader such as `head` has all that it wants.
  } catch (const Error&) {
    print();
    throw;
  }
  if (undecoded > 0)
    throw Error("{} messages could not be decoded; the lines above say where they are.", undecoded);
}

}  // namespace rowcast
