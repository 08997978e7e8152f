#pragma once

#include <map>
#include <mutex>

#include "server/access/grants.h"
#include "server/catalog/schema.h"

namespace tufa {

/// Gives OIDs to what the sources have. All threads share it.
///
/// An OID is a hash of the thing's name, so it is the same after a restart and on every replica. Only if two hashes
/// collide does the one that is met later take the next free number, which it then keeps while the process lives.
class Directory {
 public:
  Oid oid_of_schema(std::string_view name) { return oid_of(name, {'n'}); }
  Oid oid_of_table(std::string_view schema, std::string_view table) { return oid_of(schema, {'r', table}); }

  std::shared_ptr<const Schema> make_schema(const std::string& name, std::shared_ptr<const Listing> listing);

 private:
  Oid oid_of(std::string_view schema, const ObjectKey& key);

  std::mutex mutex_;
  std::unordered_map<Oid, uint64_t> hashes_;  // Of those that have the OIDs.
};

/// The sources' schemas as each user sees them, made once for each listing. It must not outlive the grants that it is
/// asked about. All threads share it.
class SchemaCache {
 public:
  std::shared_ptr<const Schema> schema_of(Directory& directory, const std::string& source,
                                          const std::shared_ptr<const Listing>& listing, const Grants& grants);

 private:
  std::mutex mutex_;
  struct Made {
    std::shared_ptr<const Listing> from;
    std::shared_ptr<const Schema> schema;
  };
  std::map<std::pair<std::string, const Grants*>, Made> schemas_;
};

}  // namespace tufa
