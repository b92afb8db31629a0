#include "rowcast/schema/quoted_name.h"

#include <algorithm>

namespace rowcast {
namespace {

std::string take_backticked(std::string_view& text) {
  std::string name;
  while (text.starts_with('`')) {
    const std::size_t close = std::min(text.find('`', 1), text.size());
    name += text.substr(1, close - 1);
    text.remove_prefix(std::min(close + 1, text.size()));
    if (text.starts_with('`')) name += '`';
  }
  return name;
}

}  // namespace

TableName take_quoted_table_name(std::string_view& text, const std::string& default_database) {
  std::string first = take_backticked(text);
  if (!text.starts_with('.')) return {default_database, std::move(first)};
  text.remove_prefix(1);
  return {std::move(first), take_backticked(text)};
}

}  // namespace rowcast
