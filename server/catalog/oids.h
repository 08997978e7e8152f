#pragma once

#include "core/types/object_id.h"

// The OIDs that are fixed. Where PostgreSQL has the thing, the OID is its own.

namespace tufa::oids {

inline constexpr Oid database{5};
inline constexpr Oid user{10};  // The session's, who owns everything.
inline constexpr Oid catalog_schema{11};
inline constexpr Oid information_schema{13207};
inline constexpr Oid gateway_schema{9100};

inline constexpr Oid pg_class{1259};
inline constexpr Oid internal_type{2281};
inline constexpr Oid heap{2};
inline constexpr Oid internal_language{12};
inline constexpr Oid default_collation{100};
inline constexpr Oid c_collation{950};
inline constexpr Oid default_tablespace{1663};
inline constexpr Oid default_operator_class{9000};

inline constexpr uint32_t first_routine = 10'000;
inline constexpr uint32_t first_operator = 14'000;
inline constexpr uint32_t first_of_users = 16'384;

}  // namespace tufa::oids

namespace tufa {

inline constexpr int32_t utf8_encoding = 6;  // As pg_database numbers it.

}  // namespace tufa
