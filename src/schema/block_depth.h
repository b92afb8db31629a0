#pragma once
#include <cstdint>
#include <string_view>
#include <vector>

#include "lexer.h"

namespace rowcast {

// Follows the blocks of a stored program, so as to tell the semicolons in its body from the one that ends it.
class BlockDepth {
 public:
  // Takes a statement's tokens in order. `ahead` is a lexer that stands just after `token`.
  void take(const Token& token, const Lexer& ahead);

  [[nodiscard]] bool is_inside_block() const { return !blocks_.empty(); }

 private:
  enum class Object : std::uint8_t { kNotYetNamed, kProgram, kOther };

  void take_heading(const Token& token, const Lexer& ahead);
  [[nodiscard]] bool opens_block(const Token& token, Lexer ahead) const;
  [[nodiscard]] bool closes_block(Lexer ahead) const;

  Object object_ = Object::kNotYetNamed;
  Token previous_{Token::Kind::kEnd, {}};
  std::size_t parentheses_ = 0;
  std::vector<Token> blocks_;  // The word that opened each.
};

}  // namespace rowcast
