#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <unordered_map>

#include "adapters/listing.h"
#include "server/catalog/oids.h"

// A listing as pg_catalog sees it: with OIDs, column numbers, and a name for every index and constraint.

namespace tufa {

class Schema;
/// From 1. An index's expression is 0.
using ColumnNumbers = std::vector<int16_t>;

/// A table, a view or an index.
struct CatalogRelation {
  char kind() const { return index != nullptr ? 'i' : listed->is_view ? 'v' : 'r'; }
  const ListedColumn& column(int16_t number) const { return listed->columns[number - 1]; }
  const std::string& comment() const { return index != nullptr ? index->comment : listed->comment; }

  Oid oid;
  std::string name;
  const Schema* schema;
  const ListedTable* listed;  // For an index, its table's.

  std::vector<const CatalogRelation*> indexes;
  bool is_in_a_foreign_key = false;

  const ListedIndex* index = nullptr;
  const CatalogRelation* table = nullptr;
  ColumnNumbers keys;
};

struct CatalogConstraint {
  char kind() const {
    return foreign_key != nullptr ? 'f' : index->index->kind == ListedIndex::Kind::primary_key ? 'p' : 'u';
  }

  Oid oid;
  std::string name;
  const CatalogRelation* table;
  ColumnNumbers columns;
  const CatalogRelation* index;  // For a foreign key, the target's. Null if it has none on just those columns.

  const ListedForeignKey* foreign_key = nullptr;
  const CatalogRelation* target = nullptr;
  ColumnNumbers target_columns;
};

/// What an OID stands for, within a schema.
struct ObjectKey {
  char kind;  // As of a relation or a constraint, with r for a view too.
  std::string_view table;
  std::string_view part;
};

class Schema {
 public:
  using OidFinder = std::function<Oid(const ObjectKey&)>;

  Schema(std::string name, Oid oid, std::shared_ptr<const Listing> listing, const OidFinder& oid_of);
  Schema(const Schema&) = delete;
  Schema& operator=(const Schema&) = delete;

  const std::string& name() const { return name_; }
  Oid oid() const { return oid_; }
  const std::shared_ptr<const Listing>& listing() const { return listing_; }
  const std::deque<CatalogRelation>& relations() const { return relations_; }
  const std::deque<CatalogConstraint>& constraints() const { return constraints_; }

  /// These give null if there is none.
  const CatalogRelation* find(std::string_view name) const;
  const CatalogRelation* find(Oid oid) const;
  const CatalogConstraint* find_constraint(Oid oid) const;

 private:
  CatalogRelation& add(CatalogRelation relation);
  void add_index(CatalogRelation& table, const ListedIndex& index, bool may_keep_name, const OidFinder& oid_of);
  void add_foreign_key(CatalogRelation& table, const ListedForeignKey& key, const OidFinder& oid_of);

  std::string name_;
  Oid oid_;
  std::shared_ptr<const Listing> listing_;
  std::deque<CatalogRelation> relations_;
  std::deque<CatalogConstraint> constraints_;
  std::unordered_map<std::string_view, CatalogRelation*> by_name_;
  std::unordered_map<Oid, const CatalogRelation*> by_oid_;
  std::unordered_map<Oid, const CatalogConstraint*> constraints_by_oid_;
};

}  // namespace tufa
