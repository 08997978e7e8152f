#pragma once

#include "conventions/remote/translator.h"
#include "optimizer/rule.h"

namespace tufa {

/// The ways to write a join with a grouped table so that only the groups that it needs are computed, each through an
/// index. Postgres does not find them by itself: it groups the whole table.
///
///   Join(p.id = key)                 Join(p.id = key)
///     p                       =>       p
///     Aggregate(by key)                Aggregate(by key)         LATERAL
///       table                            KeyFilter(key = p.id)
///                                          table
std::vector<Join> with_group_lookups(Match& match, const Translator& translator, const Join& join);

}  // namespace tufa
