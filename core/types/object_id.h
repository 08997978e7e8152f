#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/type.h"

// How PostgreSQL's catalogs refer to things.

namespace tufa {

enum class Oid : uint32_t {};
enum class Xid : uint32_t {};

Oid parse_oid(std::string_view text);

/// What regclass and its kin are looked up in. `kind` is such a type.
class ObjectNames {
 public:
  virtual ~ObjectNames() = default;
  /// Throws if there is none.
  virtual Oid find(TypeId kind, std::string_view name) = 0;
  virtual std::optional<std::string> name_of(TypeId kind, Oid oid) = 0;
};

// A value of such a type is a string: its OID, in big-endian order so that it sorts by that, and then the name that it
// prints as. So it can be printed with no catalog at hand.
std::string pack_object_name(TypeId kind, Oid oid, ObjectNames* names);
/// From a name or a number.
std::string parse_object_name(TypeId kind, std::string_view text, ObjectNames* names);
Oid oid_in(std::string_view packed);
inline std::string_view name_in(std::string_view packed) { return packed.substr(sizeof(Oid)); }

/// As much of the text as the type `name` holds.
std::string_view truncate_name(std::string_view text);
/// In double quotes, unless a query could have it without them.
std::string quote_name(std::string_view name);

}  // namespace tufa
