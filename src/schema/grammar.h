#pragma once
#include "ddl.h"
#include "parser.h"

// The rules of the grammar that more than one file uses. Each starts at the parser's next token.
namespace rowcast {

// parse_type.cpp
void parse_type(Parser& parser, ColumnSpec& spec);

// parse_default.cpp
void parse_default(Parser& parser, ColumnSpec& spec);
bool accept_current_timestamp(Parser& parser);
Literal parse_literal(Parser& parser);

// parse_column.cpp: a name, a type and attributes. The keys that it declares go to `edits`.
ColumnSpec parse_column(Parser& parser, TableEdits& edits, bool conditional);

// parse_key.cpp
bool accept_key_or_constraint(Parser& parser, TableEdits& edits);
void parse_elements(Parser& parser, TableEdits& edits, bool conditional);  // It takes the parentheses.
void parse_index_type(Parser& parser, KeySpec& spec);
void parse_key_body(Parser& parser, KeySpec& spec);  // Its parts and options.
ForeignKey parse_references(Parser& parser);

// parse_options.cpp
bool accept_charset_keyword(Parser& parser);
const Charset* parse_charset_name(Parser& parser);
// Returns the charset that the collation implies, or null if it fits several.
const Charset* parse_collation(Parser& parser, CollationChoice& choice);
std::string parse_comment(Parser& parser);  // After COMMENT.
bool accept_charset_option(Parser& parser, CharsetChoice& choice);
bool accept_engine_option(Parser& parser);  // NAME = VALUE.
bool accept_table_option(Parser& parser, TableEdits& edits);
void skip_lock_wait(Parser& parser);

// parse_alter.cpp: after ALTER TABLE.
void parse_alter_table(Parser& parser, Ddl& ddl);

// parse_ddl.cpp: after the word that names the kind of object. What was read before a failure stays in `ddl`.
enum class Verb { kCreate, kAlter, kDrop, kRename };
enum class Object {
  kDatabase,
  kTable,
  kSequence,
  kIndex,
  kUniqueIndex,
  kFullTextIndex,
  kSpatialIndex,
  kVectorIndex
};
void parse_ddl(Parser& parser, Verb verb, Object object, Ddl& ddl);

// parse_dml.cpp: fills in what a statement that is not DDL writes.
void parse_dml(Parser& parser, Statement& statement);
std::vector<TableName> parse_joined_tables(Parser& parser);  // After FROM.

}  // namespace rowcast
