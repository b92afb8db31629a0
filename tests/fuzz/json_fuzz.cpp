#include <cstdlib>

#include "rowcast/base/byte_reader.h"
#include "rowcast/base/error.h"
#include "rowcast/formats/json_syntax.h"
#include "rowcast/row/binary_json.h"

// The input is a document's size in one byte, the document, then a partial update's diffs.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rowcast;
  Buffer input;
  input.append(Bytes(data, size));
  Buffer updated;
  Buffer text;
  try {
    ByteReader reader(input.bytes());
    const Bytes document = reader.take(reader.u8("the size"), "the document");
    if (!reader.empty()) apply_json_diffs(document, reader.rest(), updated);
    append_json_text(reader.empty() ? document : updated.bytes(), JsonDialect::kMysql8, text);
  } catch (const DecodeError&) {
    return 0;
  }
  std::string_view rest = text.text();
  if (take_json_value(rest).empty() || !rest.empty() || text.size() > 32 * size) std::abort();
  return 0;
}
