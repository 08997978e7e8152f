#pragma once

#include "core/functions/function.h"
#include "server/catalog/oids.h"

// Tufa's types and functions, as pg_type and pg_proc tell of them.

namespace tufa {

/// With the arrays, and with those that only signatures have.
const std::vector<TypeId>& catalog_types();
/// Throws if there is none. It knows the common types that Tufa lacks, too.
Oid find_type(std::string_view spelt);
/// Nothing if there is no such type. A modifier of -1 is not the same as none: char with no length is then bpchar.
std::optional<std::string> format_type(Oid type, std::optional<int32_t> modifier);
/// What follows the word interval in its type's name, such as " day to second(3)".
std::string interval_suffix(int32_t modifier);

struct TypeLayout {
  explicit TypeLayout(TypeId type);

  int16_t size;
  bool is_by_value;
  char alignment;
  char storage;
  Oid collation;
};

struct Routine {
  std::string arguments(std::string_view separator) const;

  Oid oid;
  std::string name;
  std::vector<TypeId> parameters;
  TypeId result;
  const Function* function;  // Null for one that reads or writes a type, which cannot be called.
};

const std::vector<Routine>& routines();
const Routine* find_routine(Oid oid);
/// `arguments` is empty, or types in brackets. Throws unless there is just one.
const Routine& find_routine(const std::string& called, std::string_view arguments);
/// Such as "int4recv", for `action` "recv". 0 for a type that has none.
Oid routine_of_type(TypeId type, std::string_view action);

}  // namespace tufa
