#include "rowcast/transform/transform_options.h"

#include "rowcast/transform/javascript.h"

namespace rowcast {

TransformConfig transform_config(const Options& options) {
  return {.exclude_columns = options.text("exclude_columns"),
          .clear_keys = options.flag("clear_keys"),
          .key_secret = options.text("mask_key"),
          .masks = options.text("mask"),
          .renames = options.text("rename"),
          .merges = options.text("merge"),
          .client_id = options.text("client_id")};
}

std::shared_ptr<Script> configured_script(const Options& options) {
  constexpr std::size_t kLargestScript = std::size_t{16} << 20;
  if (options.text("javascript").empty()) return nullptr;
  static const std::shared_ptr<Script> kScript =
      load_javascript(options.file_text("javascript", kLargestScript),
                      {.file_name = options.text("javascript"),
                       .memory_limit = options.number("memory_limit"),
                       .zero_dates_are_null = options.flag("output_null_zerodates")});
  return kScript;
}

}  // namespace rowcast
