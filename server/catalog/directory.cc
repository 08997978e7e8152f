#include "server/catalog/directory.h"

namespace tufa {
namespace {

// FNV-1a. Unlike std::hash, it is the same in every build.
uint64_t stable_hash(std::initializer_list<std::string_view> parts) {
  uint64_t hash = 0xcbf29ce484222325;
  auto add = [&](char byte) { hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3; };
  for (std::string_view part : parts) {
    for (char byte : part) add(byte);
    add('\0');
  }
  return hash;
}

}  // namespace

// Some drivers hold an OID in a signed integer.
Oid Directory::oid_of(std::string_view schema, const ObjectKey& key) {
  constexpr uint64_t count = INT32_MAX - oids::first_of_users;
  const uint64_t hash = stable_hash({schema, {&key.kind, 1}, key.table, key.part});
  std::scoped_lock lock(mutex_);
  for (uint64_t place = hash % count;; place = (place + 1) % count) {
    const auto oid = static_cast<Oid>(oids::first_of_users + place);
    if (hashes_.try_emplace(oid, hash).first->second == hash) return oid;
  }
}

std::shared_ptr<const Schema> Directory::make_schema(const std::string& name, std::shared_ptr<const Listing> listing) {
  return std::make_shared<Schema>(name, oid_of_schema(name), std::move(listing),
                                  [&](const ObjectKey& key) { return oid_of(name, key); });
}

std::shared_ptr<const Schema> SchemaCache::schema_of(Directory& directory, const std::string& source,
                                                     const std::shared_ptr<const Listing>& listing,
                                                     const Grants& grants) {
  std::unique_lock lock(mutex_);
  Made& known = schemas_[{source, &grants}];
  if (known.from == listing) return known.schema;
  lock.unlock();
  std::shared_ptr<const Schema> schema = directory.make_schema(
      source, grants.is_everything() ? listing : std::make_shared<Listing>(grants.narrowed(source, *listing)));
  lock.lock();
  known = {listing, schema};
  return schema;
}

}  // namespace tufa
