#include "rowcast/transform/transform_options.h"

namespace rowcast {

TransformConfig transform_config(const Options& options) {
  return {.exclude_columns = options.text("exclude_columns"),
          .clear_keys = options.flag("clear_keys"),
          .key_secret = options.text("mask_key")};
}

}  // namespace rowcast
