#include "sql/parse_tree.h"

#include <absl/cleanup/cleanup.h>
#include <pg_query.h>

#include <cstring>

#include "core/lists.h"
#include "core/types/text.h"

namespace tufa {
namespace {

constexpr std::string_view stream_word = "stream";
constexpr size_t max_depth = 3000;
constexpr size_t max_bytes = size_t{16} << 20;

/// About the most that libpg_query and its trees take. Any sign or start of a word may be a token.
size_t bytes_to_parse(std::string_view sql) {
  constexpr size_t bytes_per_token = 220;
  size_t tokens = 0;
  for (bool is_in_word = false; char c : sql) {
    const bool goes_on_word = std::exchange(is_in_word, is_letter(c) || is_digit(c) || (c & 0x80) != 0) && is_in_word;
    tokens += is_space(c) || goes_on_word ? 0 : 1;
  }
  return tokens * bytes_per_token;
}

/// An upper bound on the depth of the tree that some tokens make.
class DepthMeter {
 public:
  void add(int token) {
    Level& level = levels_.back();
    switch (token) {
      case '(':
      case '[':
      case PG_QUERY__TOKEN__CASE: levels_.emplace_back(); return;
      case ')':
      case ']':
      case PG_QUERY__TOKEN__END_P: close(); return;
      case PG_QUERY__TOKEN__UNION:
      case PG_QUERY__TOKEN__INTERSECT:
      case PG_QUERY__TOKEN__EXCEPT:
      case PG_QUERY__TOKEN__JOIN: ++level.chained; [[fallthrough]];
      case ',':
      case ';':
      case PG_QUERY__TOKEN__OR:
      case PG_QUERY__TOKEN__WHEN: level.run = 0; return;
      case PG_QUERY__TOKEN__AND: level.run = std::exchange(level.in_between, false) ? level.run : 0; return;
      case PG_QUERY__TOKEN__BETWEEN: level.in_between = true; [[fallthrough]];
      default: level.longest_run = std::max(level.longest_run, ++level.run);
    }
  }

  size_t finish() {
    while (levels_.size() > 1) close();
    return levels_[0].depth();
  }

 private:
  /// One pair of brackets. The items of a list are siblings, but any token within an item may add a level.
  struct Level {
    size_t chained = 0;
    size_t run = 0;
    size_t longest_run = 0;
    size_t deepest_inner = 0;
    bool in_between = false;

    size_t depth() const { return 1 + chained + longest_run + deepest_inner; }
  };

  void close() {
    if (levels_.size() == 1) return;
    size_t inner = levels_.back().depth();
    levels_.pop_back();
    levels_.back().deepest_inner = std::max(levels_.back().deepest_inner, inner);
  }

  std::vector<Level> levels_{1};
};

void throw_if_failed(const PgQueryError* error, std::string_view sql) {
  if (error == nullptr) return;
  int offset = error->cursorpos > 0 ? static_cast<int>(character_bytes(sql, error->cursorpos - 1)) : -1;
  throw SqlError(sqlstate::syntax_error, "{}", error->message).at(offset);
}

const uint8_t* bytes_of(const PgQueryProtobuf& buffer) { return reinterpret_cast<const uint8_t*>(buffer.data); }

const ProtobufCMessage& content_of(const Node& node) { return node.list->base; }

template <class T>
T member_at(const ProtobufCMessage& message, size_t offset) {
  T value{};
  std::memcpy(&value, reinterpret_cast<const char*>(&message) + offset,
              sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  return value;
}

/// The fields that are set. A Node stands for its content.
std::vector<const ProtobufCFieldDescriptor*> fields_of(const ProtobufCMessage& message) {
  if (message.descriptor == &pg_query__node__descriptor) {
    const auto* only =
        protobuf_c_message_descriptor_get_field(message.descriptor, reinterpret_cast<const Node&>(message).node_case);
    return only != nullptr ? std::vector{only} : std::vector<const ProtobufCFieldDescriptor*>();
  }
  std::vector<const ProtobufCFieldDescriptor*> fields;
  for (const ProtobufCFieldDescriptor& field : std::span(message.descriptor->fields, message.descriptor->n_fields)) {
    const bool is_other_choice = (field.flags & PROTOBUF_C_FIELD_FLAG_ONEOF) != 0 &&
                                 member_at<uint32_t>(message, field.quantifier_offset) != field.id;
    if (!is_other_choice) fields.push_back(&field);
  }
  return fields;
}

std::vector<const ProtobufCMessage*> messages_in(const ProtobufCMessage& message,
                                                 const ProtobufCFieldDescriptor& field) {
  if (field.type != PROTOBUF_C_TYPE_MESSAGE) return {};
  if (field.label != PROTOBUF_C_LABEL_REPEATED) {
    const auto* only = member_at<const ProtobufCMessage*>(message, field.offset);
    return only != nullptr ? std::vector{only} : std::vector<const ProtobufCMessage*>();
  }
  const auto* first = member_at<const ProtobufCMessage* const*>(message, field.offset);
  return {first, first + member_at<size_t>(message, field.quantifier_offset)};
}

// The grammar's other fields are all of 32 bits.
bool same_message(const ProtobufCMessage* a, const ProtobufCMessage* b) {
  return fields_of(*a) == fields_of(*b) &&
         std::ranges::all_of(fields_of(*a), [&](const ProtobufCFieldDescriptor* field) {
           if (field->type == PROTOBUF_C_TYPE_MESSAGE)
             return std::ranges::equal(messages_in(*a, *field), messages_in(*b, *field), same_message);
           if (field->type == PROTOBUF_C_TYPE_STRING)
             return std::string_view(member_at<const char*>(*a, field->offset)) ==
                    member_at<const char*>(*b, field->offset);
           return std::string_view(field->name) == "location" ||
                  member_at<uint32_t>(*a, field->offset) == member_at<uint32_t>(*b, field->offset);
         });
}

}  // namespace

ParseTree::ParseTree(std::string sql, bool sees_streams) : sql_(std::move(sql)) {
  if (sql_.size() > max_bytes)
    throw SqlError(sqlstate::program_limit_exceeded, "statement is longer than {} MB", max_bytes >> 20);
  check_text(sql_);
  stand_in_ = std::make_unique_for_overwrite<char[]>(bytes_to_parse(sql_));
  PgQueryScanResult scanned = pg_query_scan(sql_.c_str());
  absl::Cleanup free_scanned = [&] { pg_query_free_scan_result(scanned); };
  throw_if_failed(scanned.error, sql_);
  scan_.reset(pg_query__scan_result__unpack(nullptr, scanned.pbuf.len, bytes_of(scanned.pbuf)));
  if (scan_ == nullptr) throw std::bad_alloc();

  DepthMeter meter;
  for (const PgQuery__ScanToken* token : Tokens(scan_->tokens, scan_->n_tokens)) meter.add(token->token);
  if (meter.finish() > max_depth) throw SqlError(sqlstate::statement_too_complex, "statement is nested too deeply");

  find_stream_words();
  std::string blanked = sees_streams ? sql_ : "";
  for (const int start : sees_streams ? stream_words_ : std::vector<int>())
    blanked.replace(start, stream_word.size(), stream_word.size(), ' ');
  PgQueryProtobufParseResult parsed = pg_query_parse_protobuf((sees_streams ? blanked : sql_).c_str());
  absl::Cleanup free_parsed = [&] { pg_query_free_protobuf_parse_result(parsed); };
  throw_if_failed(parsed.error, sql_);
  tree_.reset(pg_query__parse_result__unpack(nullptr, parsed.parse_tree.len, bytes_of(parsed.parse_tree)));
  if (tree_ == nullptr) throw std::bad_alloc();
}

void ParseTree::find_stream_words() {
  constexpr std::array<std::string_view, 9> after_a_column{"", ",", ";", ")", ".", "[", "::", "as", "from"};
  for (const PgQuery__ScanToken* token : Tokens(scan_->tokens, scan_->n_tokens)) {
    if (token->token != PG_QUERY__TOKEN__SELECT) continue;
    const std::string_view word = token_at(token->start, 1);
    if (equals_ignoring_case(word, stream_word) && !contains(after_a_column, to_lower(token_at(token->start, 2))))
      stream_words_.push_back(static_cast<int>(word.data() - sql_.data()));
  }
}

bool ParseTree::has_stream_word(const PgQuery__RawStmt& statement) const {
  const auto word = std::ranges::lower_bound(stream_words_, statement.stmt_location);
  return word != stream_words_.end() &&
         (statement.stmt_len == 0 || *word < statement.stmt_location + statement.stmt_len);
}

std::string_view ParseTree::token_at(int location, size_t skip) const {
  Tokens tokens(scan_->tokens, scan_->n_tokens);
  for (auto at = std::ranges::lower_bound(tokens, location, {}, &PgQuery__ScanToken::start); at != tokens.end(); ++at) {
    const PgQuery__ScanToken& token = **at;
    if (token.token == PG_QUERY__TOKEN__SQL_COMMENT || token.token == PG_QUERY__TOKEN__C_COMMENT) continue;
    if (skip-- == 0) return std::string_view(sql_).substr(token.start, token.end - token.start);
  }
  return {};
}

std::string_view ParseTree::text_of(const PgQuery__RawStmt& statement) const {
  const std::string_view rest = std::string_view(sql_).substr(statement.stmt_location);
  return trim_space(statement.stmt_len == 0 ? rest : rest.substr(0, statement.stmt_len));
}

std::string ParseTree::deparse(const PgQuery__SelectStmt& select) const {
  Node node = PG_QUERY__NODE__INIT;
  node.node_case = PG_QUERY__NODE__NODE_SELECT_STMT;
  node.select_stmt = const_cast<PgQuery__SelectStmt*>(&select);
  PgQuery__RawStmt raw = PG_QUERY__RAW_STMT__INIT;
  raw.stmt = &node;
  PgQuery__RawStmt* only = &raw;
  PgQuery__ParseResult alone = *tree_;
  alone.n_stmts = 1;
  alone.stmts = &only;

  std::string packed(pg_query__parse_result__get_packed_size(&alone), '\0');
  pg_query__parse_result__pack(&alone, reinterpret_cast<uint8_t*>(packed.data()));
  PgQueryDeparseResult written = pg_query_deparse_protobuf({packed.size(), packed.data()});
  absl::Cleanup free_written = [&] { pg_query_free_deparse_result(written); };
  throw_if_failed(written.error, "");
  return written.query;
}

bool ParseTree::is_quoted(int location, size_t part) const { return token_at(location, 2 * part).ends_with('"'); }

std::vector<std::string> strings_of(Nodes nodes) {
  return map_to_vector(nodes, [](const Node* node) { return std::string(node->string->sval); });
}

std::string option_value(const PgQuery__DefElem& option) {
  if (option.arg == nullptr) return "on";
  switch (option.arg->node_case) {
    case PG_QUERY__NODE__NODE_STRING: return option.arg->string->sval;
    case PG_QUERY__NODE__NODE_INTEGER: return std::to_string(option.arg->integer->ival);
    case PG_QUERY__NODE__NODE_FLOAT: return option.arg->float_->fval;
    case PG_QUERY__NODE__NODE_BOOLEAN: return option.arg->boolean->boolval != 0 ? "on" : "off";
    default: throw SqlError(sqlstate::syntax_error, "{} requires a single value", option.defname).at(option.location);
  }
}

std::string builtin_name(Nodes parts) {
  std::vector<std::string> names = strings_of(parts);
  const bool is_builtin = names.size() == 2 && (names[0] == "pg_catalog" || names[0] == "information_schema");
  return is_builtin ? names[1] : join(names, ".");
}

int location_of(const Node& node) {
  const ProtobufCMessage& content = content_of(node);
  const ProtobufCFieldDescriptor* field =
      protobuf_c_message_descriptor_get_field_by_name(content.descriptor, "location");
  return field != nullptr ? member_at<int>(content, field->offset) : -1;
}

void for_each_node(const ProtobufCMessage& message, const std::function<bool(const Node&)>& visit) {
  for (const ProtobufCFieldDescriptor* field : fields_of(message)) {
    for (const ProtobufCMessage* part : messages_in(message, *field)) {
      if (part->descriptor != &pg_query__node__descriptor || visit(reinterpret_cast<const Node&>(*part)))
        for_each_node(*part, visit);
    }
  }
}

bool same_syntax(const Node& a, const Node& b) { return same_message(&a.base, &b.base); }

SqlError read_only(std::string_view command) {
  return SqlError(sqlstate::read_only_transaction, "cannot execute {} in a read-only transaction", command)
      .with_hint("Tufa only reads. Send changes to the source itself.");
}

SqlError unsupported_node(const Node& node) {
  auto construct = [&]() -> std::string_view {
    switch (node.node_case) {
      case PG_QUERY__NODE__NODE_NAMED_ARG_EXPR: return "a named argument";
      case PG_QUERY__NODE__NODE_RANGE_TABLE_SAMPLE: return "TABLESAMPLE";
      case PG_QUERY__NODE__NODE_RANGE_TABLE_FUNC:
      case PG_QUERY__NODE__NODE_XML_SERIALIZE:
      case PG_QUERY__NODE__NODE_XML_EXPR: return "XML";
      default: return content_of(node).descriptor->short_name;
    }
  };
  return not_supported(construct()).at(location_of(node));
}

}  // namespace tufa
