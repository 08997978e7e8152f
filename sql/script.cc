#include "sql/script.h"

#include <absl/cleanup/cleanup.h>
#include <pg_query.h>

#include "core/types/text.h"
#include "sql/parse_tree.h"

namespace tufa {

ScriptParts split_script(const std::string& text) {
  if (!is_valid_text(text)) return {{text.size()}};  // The parser says what is wrong with it.
  const PgQueryScanResult scanned = pg_query_scan(text.c_str());
  const absl::Cleanup free_scanned = [&] { pg_query_free_scan_result(scanned); };
  if (const PgQueryError* error = scanned.error) {
    const size_t good_bytes = character_bytes(text, std::max(error->cursorpos, 1) - 1);
    ScriptParts parts = good_bytes < text.size() ? split_script(text.substr(0, good_bytes)) : ScriptParts();
    parts.has_more = std::string_view(error->message).starts_with("unterminated");
    if (!parts.has_more && (parts.ends.empty() || parts.ends.back() < text.size())) parts.ends.push_back(text.size());
    return parts;
  }
  PgQuery__ScanResult* scan =
      pg_query__scan_result__unpack(nullptr, scanned.pbuf.len, reinterpret_cast<const uint8_t*>(scanned.pbuf.data));
  if (scan == nullptr) throw std::bad_alloc();
  const absl::Cleanup free_scan = [&] { pg_query__scan_result__free_unpacked(scan, nullptr); };
  ScriptParts parts;
  for (const PgQuery__ScanToken* token : std::span(scan->tokens, scan->n_tokens)) {
    if (token->token == PG_QUERY__TOKEN__SQL_COMMENT || token->token == PG_QUERY__TOKEN__C_COMMENT) continue;
    const bool is_end = token->token == PG_QUERY__TOKEN__ASCII_59;
    if (std::exchange(parts.has_more, !is_end) && is_end) parts.ends.push_back(token->end);
  }
  return parts;
}

}  // namespace tufa
