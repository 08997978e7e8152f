#include "conventions/remote/plain_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/types/text.h"

namespace tufa {
namespace {

// Reserved in PostgreSQL, MySQL, MariaDB or SQLite.
constexpr std::string_view reserved =
    " accessible add all alter analyse analyze and any array as asc asensitive asymmetric authorization autoincrement"
    " before between bigint binary blob both by call cascade case cast change char character check collate collation"
    " column commit concurrently condition constraint continue convert create cross cube cume_dist cursor database"
    " databases dec decimal declare default deferrable delayed delete dense_rank desc describe deterministic distinct"
    " distinctrow div do double drop dual each else elseif empty enclosed end escape escaped except exists exit explain"
    " false fetch first_value float float4 float8 for force foreign freeze from full fulltext function generated get"
    " grant group grouping groups having high_priority if ignore ilike in index infile initially inner inout "
    "insensitive"
    " insert int int1 int2 int3 int4 int8 integer intersect interval into is isnull iterate join json_table key keys"
    " kill lag last_value lateral lead leading leave left like limit linear lines load localtime localtimestamp lock"
    " long longblob longtext loop low_priority manual match maxvalue mediumblob mediumint mediumtext middleint mod"
    " modifies natural no_write_to_binlog not nothing notnull nth_value ntile null numeric of offset on only optimize"
    " optimizer_costs option optionally or order out outer outfile over overlaps parallel partition percent_rank "
    "placing"
    " precision primary procedure purge qualify raise range rank read read_write reads real recursive references regexp"
    " release rename repeat replace require resignal restrict return returning revoke right rlike row row_number rows"
    " schema schemas select sensitive separator session_user set show signal similar smallint some spatial specific sql"
    " sqlexception sqlstate sqlwarning ssl starting stored straight_join symmetric system system_user table tablesample"
    " terminated then tinyblob tinyint tinytext to trailing transaction trigger true undo union unique unlock unsigned"
    " update usage use user using values varbinary varchar varcharacter variadic varying verbose virtual when where"
    " while window with write xor year_month zerofill"
    " delete_domain_id do_domain_ids ignore_domain_ids page_checksum parse_vcol_expr portion ref_system_id ";

constexpr std::array<std::string_view, 10> reserved_prefixes{"stats_",  "current_", "day_",    "hour_", "io_",
                                                             "master_", "minute_",  "second_", "sql_",  "utc_"};

}  // namespace

bool is_plain_name(std::string_view name) {
  auto is_small_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  return !name.empty() && is_small_letter(name[0]) &&
         std::ranges::all_of(name, [&](char c) { return is_small_letter(c) || is_digit(c) || c == '_'; }) &&
         std::ranges::none_of(reserved_prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); }) &&
         reserved.find(fmt::format(" {} ", name)) == std::string_view::npos;
}

}  // namespace tufa
