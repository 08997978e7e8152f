#include "sql/vocabulary.h"

#include <pg_query.h>

#include "core/types/text.h"
#include "sql/binding.h"

namespace tufa {
namespace {

PgQuery__KeywordKind keyword_kind(const std::string& word) {
  PgQueryScanResult scanned = pg_query_scan(word.c_str());
  PgQuery__ScanResult* tokens =
      pg_query__scan_result__unpack(nullptr, scanned.pbuf.len, reinterpret_cast<const uint8_t*>(scanned.pbuf.data));
  pg_query_free_scan_result(scanned);
  if (tokens == nullptr) throw std::bad_alloc();
  const PgQuery__KeywordKind kind = tokens->tokens[0]->keyword_kind;
  pg_query__scan_result__free_unpacked(tokens, nullptr);
  return kind;
}

}  // namespace

// The parser has no list of them, but it names a token after each, and says of any word whether it is one.
const std::vector<Keyword>& keywords() {
  static const auto* const all = [] {
    auto* found = new std::vector<Keyword>;
    for (const ProtobufCEnumValue& token :
         std::span(pg_query__token__descriptor.values, pg_query__token__descriptor.n_values)) {
      std::string word = to_lower(token.name);
      if (word.ends_with("_p")) word.resize(word.size() - 2);
      if (const PgQuery__KeywordKind kind = keyword_kind(word); kind != PG_QUERY__KEYWORD_KIND__NO_KEYWORD)
        found->push_back({word, std::string_view(" UCTR").at(kind)});
    }
    std::ranges::sort(*found, {}, &Keyword::word);
    auto same_word = [](const Keyword& a, const Keyword& b) { return a.word == b.word; };
    found->erase(std::unique(found->begin(), found->end(), same_word), found->end());
    return found;
  }();
  return *all;
}

Type parse_type(std::string_view text) try {
  const ParseTree tree(fmt::format("PREPARE p ({}\n) AS SELECT", text));
  const PgQuery__PrepareStmt& holder = *tree.statements()[0]->stmt->prepare_stmt;
  if (tree.statements().size() != 1 || holder.n_argtypes != 1)
    throw SqlError(sqlstate::syntax_error, R"(invalid type name "{}")", text);
  return bind_type(*holder.argtypes[0]->type_name);
} catch (SqlError& error) {
  error.offset.reset();  // It is not in the client's text.
  throw;
}

}  // namespace tufa
