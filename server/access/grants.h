#pragma once

#include <map>
#include <set>

#include "adapters/listing.h"
#include "optimizer/algebra/table.h"

namespace tufa {

/// What a user may read. To that user, nothing else exists. Names are exact, an empty schema is a source's own, and the
/// schema of the configured views counts as a source.
class Grants {
 public:
  static constexpr std::string_view all_tables = "*";
  using Columns = std::optional<std::set<std::string>>;  // Nothing for all.

  struct Entry {
    std::string source;
    std::string schema;
    std::string table;
    Columns columns;
  };

  static const Grants& everything();
  bool operator==(const Grants&) const = default;
  std::vector<Entry> entries() const;
  void add(const std::string& source, const std::string& schema, const std::string& table, Columns columns = {});
  /// Makes that name and the empty one mean the same, in the grants so far and in questions. Throws SQLSTATE F0000 if a
  /// table is granted under both.
  void name_own_schema(const std::string& source, const std::string& name);

  bool is_everything() const { return is_everything_; }
  bool has_source(const std::string& source) const { return is_everything_ || sources_.contains(source); }
  bool has_schema(const std::string& source, const std::string& schema) const;
  bool has_table(const std::string& source, const std::string& schema, const std::string& table) const;
  bool has_whole_table(const std::string& source, const std::string& schema, const std::string& table) const;

  /// The table as if it had only the granted columns. It must be granted.
  TablePtr narrowed(const std::string& schema, const TablePtr& table) const;
  Listing narrowed(const std::string& source, const Listing& listing) const;

 private:
  using Tables = std::map<std::string, Columns, std::less<>>;

  /// These give null if it is not granted.
  const Tables* find(const std::string& source, const std::string& schema) const;
  const Columns* find(const std::string& source, const std::string& schema, const std::string& table) const;

  bool is_everything_ = false;
  std::map<std::string, std::map<std::string, Tables>> sources_;
  std::map<std::string, std::string> own_schemas_;
};

}  // namespace tufa
