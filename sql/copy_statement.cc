#include "sql/copy_statement.h"

#include <map>

#include "core/lists.h"
#include "core/types/object_id.h"
#include "core/types/scalar_text.h"
#include "core/types/text.h"

namespace tufa {
namespace {

using Kind = CopyFormat::Kind;

class Options {
 public:
  explicit Options(Nodes options) {
    constexpr std::array<std::string_view, 8> known{"format", "delimiter", "null",        "header",
                                                    "quote",  "escape",    "force_quote", "encoding"};
    for (const Node* node : options) {
      const PgQuery__DefElem& option = *node->def_elem;
      if (!contains(known, option.defname)) {
        throw SqlError(sqlstate::syntax_error, R"(option "{}" not recognized)", option.defname)
            .with_hint(fmt::format("The options are {}.", to_upper(join(known, ", "))))
            .at(option.location);
      }
      if (!given_.emplace(option.defname, &option).second)
        throw SqlError(sqlstate::syntax_error, "conflicting or redundant options").at(option.location);
    }
  }

  CopyFormat format() const {
    CopyFormat format{.kind = kind(), .has_header = parse_bool(value_or("header", "off"))};
    const bool is_csv = format.kind == Kind::csv;
    for (const char* name : {"quote", "escape", "force_quote"}) {
      if (!is_csv && given_.contains(name)) refuse(fmt::format("COPY {} available only in CSV mode", name));
    }
    if (format.kind == Kind::binary && (given_.contains("delimiter") || given_.contains("null") || format.has_header))
      throw SqlError(sqlstate::syntax_error, "cannot specify DELIMITER, NULL or HEADER in BINARY mode");
    if (const std::string encoding = to_lower(value_or("encoding", "utf8")); encoding != "utf8" && encoding != "utf-8")
      throw not_supported(fmt::format(R"(encoding "{}")", encoding));
    format.delimiter = character("delimiter", is_csv ? ',' : '\t');
    format.null = value_or("null", is_csv ? "" : format.null);
    format.quote = character("quote", '"');
    format.escape = character("escape", format.quote);
    if (given_.contains("force_quote")) read_quoted_columns(given_.at("force_quote")->arg, format);
    check_unambiguous(format);
    return format;
  }

 private:
  [[noreturn]] static void refuse(std::string_view reason) {
    throw SqlError(sqlstate::feature_not_supported, "{}", reason);
  }

  std::string value_or(const std::string& name, const std::string& otherwise) const {
    return given_.contains(name) ? option_value(*given_.at(name)) : otherwise;
  }

  Kind kind() const {
    const std::string name = value_or("format", "text");
    if (name == "text" || name == "csv") return name == "text" ? Kind::text : Kind::csv;
    if (name == "binary") return Kind::binary;
    throw SqlError(sqlstate::invalid_parameter_value, R"(COPY format "{}" not recognized)", name);
  }

  char character(const std::string& name, char otherwise) const {
    const std::string value = value_or(name, {otherwise});
    if (value.size() != 1 || !is_ascii(value)) refuse(fmt::format("COPY {} must be a single one-byte character", name));
    return value[0];
  }

  static void read_quoted_columns(const Node* columns, CopyFormat& format) {
    format.quotes_all = columns != nullptr && columns->node_case == PG_QUERY__NODE__NODE_A_STAR;
    if (format.quotes_all) return;
    if (columns == nullptr || columns->node_case != PG_QUERY__NODE__NODE_LIST)
      throw SqlError(sqlstate::invalid_parameter_value, "argument to FORCE_QUOTE must be a list of column names");
    format.quoted_columns = strings_of(items_of(*columns));
  }

  static void check_unambiguous(const CopyFormat& format) {
    constexpr std::string_view escape_letters = "\\.abcdefghijklmnopqrstuvwxyz0123456789";
    const bool is_csv = format.kind == Kind::csv;
    check_text(format.null);
    if ((format.null + format.delimiter).find_first_of("\r\n") != std::string::npos)
      throw SqlError(sqlstate::invalid_parameter_value,
                     "COPY delimiter and null cannot use newline or carriage return");
    if (is_csv ? format.delimiter == format.quote : contains(escape_letters, format.delimiter))
      throw SqlError(sqlstate::invalid_parameter_value, R"(COPY delimiter cannot be "{}")", format.delimiter);
    if (contains(format.null, format.delimiter) || (is_csv && contains(format.null, format.quote)))
      refuse("COPY delimiter and quote must not appear in the NULL specification");
  }

  std::map<std::string, const PgQuery__DefElem*> given_;
};

SelectStatement select_from(const ParseTree& tree, const PgQuery__RangeVar& table, Nodes columns) {
  std::vector<std::string> parts;
  for (std::string_view part : {table.catalogname, table.schemaname, table.relname}) {
    if (!part.empty())
      parts.push_back(tree.is_quoted(table.location, parts.size()) ? enquote(part, '"') : quote_name(part));
  }
  const std::string outputs = columns.empty() ? "*" : join(strings_of(columns), ", ", quote_name);
  return std::get<SelectStatement>(parse(fmt::format("SELECT {} FROM {}", outputs, join(parts, ".")))[0]);
}

}  // namespace

CopyStatement read_copy(const std::shared_ptr<const ParseTree>& tree, const PgQuery__CopyStmt& copy) {
  if (copy.is_from != 0) throw read_only("COPY FROM");
  if (*copy.filename != '\0' || copy.is_program != 0) {
    throw SqlError(sqlstate::insufficient_privilege, "COPY to a file or a program is not allowed")
        .with_hint(R"(Use COPY ... TO STDOUT, or psql's \copy.)");
  }
  const CopyFormat format = Options({copy.options, copy.n_options}).format();
  if (copy.query == nullptr) return {select_from(*tree, *copy.relation, {copy.attlist, copy.n_attlist}), format, true};
  if (copy.query->node_case != PG_QUERY__NODE__NODE_SELECT_STMT) throw read_only("COPY of a change");
  return {{tree, copy.query->select_stmt}, format};
}

}  // namespace tufa
