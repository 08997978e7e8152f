#pragma once

#include "optimizer/algebra/table.h"

namespace tufa::opensearch {

/// A column's `native`. An index can disagree with its documents: a long takes "2.9" and holds 2. So a column that the
/// server filters, sorts or groups by is read from the index too.
struct Field {
  enum class Origin : uint8_t {
    doc_values,
    parsed,  // From the document, by the server, as the mapping says.
    source,  // From the document, as it stands.
    id,
    index_name,
    document,
  };

  /// Where texts up to some length are indexed as they are.
  struct ExactText {
    std::string path;
    size_t longest;
    bool has_doc_values;
    bool operator==(const ExactText&) const = default;
  };

  static const Field& of(const TableColumn& column) { return *std::any_cast<Field>(&column.native); }
  bool operator==(const Field&) const = default;

  std::string path;
  std::string mapped_type;
  TypeId type = TypeId::jsonb;
  Origin origin = Origin::source;
  bool is_lost = false;                 // It would come from the document, but the mapping leaves it out of _source.
  bool is_sortable = false;             // The server's doc values are the column's, in Tufa's order.
  bool is_searchable = false;           // And it has an index of them.
  std::optional<ExactText> exact_text;  // For one that is not, but can be tested for equality.
  std::optional<double> largest;        // Of an integer, how far from zero its values went when it was described.
};

/// Aggregates are worked out in doubles, which hold every integer below this.
inline constexpr double exact_integer_limit = 9007199254740992.0;

}  // namespace tufa::opensearch
