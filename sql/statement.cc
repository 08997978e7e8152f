#include "sql/statement.h"

#include <map>

#include "core/lists.h"
#include "core/types/scalar_text.h"
#include "core/types/text.h"
#include "sql/parse_tree.h"

namespace tufa {
namespace {

std::string setting_value(const Node* node) {
  if (node->node_case == PG_QUERY__NODE__NODE_TYPE_CAST) throw not_supported("an interval as a time zone");
  if (node->node_case != PG_QUERY__NODE__NODE_A_CONST) throw unsupported_node(*node);
  const PgQuery__AConst& constant = *node->a_const;
  if (constant.val_case == PG_QUERY__A__CONST__VAL_IVAL) return std::to_string(constant.ival->ival);
  return constant.val_case == PG_QUERY__A__CONST__VAL_FVAL ? constant.fval->fval : constant.sval->sval;
}

SetStatement read_set(const PgQuery__VariableSetStmt& set) {
  if (set.is_local != 0) throw not_supported("SET LOCAL");
  if (set.kind == PG_QUERY__VARIABLE_SET_KIND__VAR_SET_MULTI) throw not_supported(fmt::format("SET {}", set.name));
  if (set.kind == PG_QUERY__VARIABLE_SET_KIND__VAR_SET_CURRENT) throw not_supported("SET FROM CURRENT");
  return {.name = set.name,
          .values = map_to_vector(Nodes(set.args, set.n_args), setting_value),
          .is_reset = set.kind == PG_QUERY__VARIABLE_SET_KIND__VAR_RESET ||
                      set.kind == PG_QUERY__VARIABLE_SET_KIND__VAR_RESET_ALL};
}

void read_explain_option(const PgQuery__DefElem& option, ExplainStatement& statement) {
  const std::string_view name = option.defname;
  std::string value = "on";
  if (option.arg != nullptr && option.arg->node_case == PG_QUERY__NODE__NODE_STRING)
    value = to_lower(option.arg->string->sval);
  if (option.arg != nullptr && option.arg->node_case == PG_QUERY__NODE__NODE_INTEGER)
    value = std::to_string(option.arg->integer->ival);

  if (option.arg != nullptr && option.arg->node_case == PG_QUERY__NODE__NODE_FLOAT) value = option.arg->float_->fval;

  const std::map<std::string_view, bool*> switches{{"analyze", &statement.analyzes},
                                                   {"costs", &statement.options.costs},
                                                   {"memo", &statement.shows_memo},
                                                   {"trace", &statement.shows_trace},
                                                   {"verbose", &statement.is_verbose}};
  if (switches.contains(name)) {
    *switches.at(name) = parse_bool(value);
  } else if (name != "format") {
    throw not_supported(fmt::format(R"(EXPLAIN option "{}")", name))
        .with_hint("The options are ANALYZE, COSTS, FORMAT, MEMO, TRACE and VERBOSE.");
  } else if (value == "text" || value == "json" || value == "dot") {
    statement.options.format = value == "text"   ? ExplainFormat::text
                               : value == "json" ? ExplainFormat::json
                                                 : ExplainFormat::dot;
  } else {
    throw not_supported(fmt::format(R"(EXPLAIN format "{}")", value)).with_hint("The formats are TEXT, JSON and DOT.");
  }
}

ExplainStatement read_explain(const std::shared_ptr<const ParseTree>& tree, const PgQuery__ExplainStmt& explain) {
  if (explain.query->node_case != PG_QUERY__NODE__NODE_SELECT_STMT) throw read_only("EXPLAIN of a change");
  ExplainStatement statement{SelectStatement{tree, explain.query->select_stmt}};
  for (const Node* node : Nodes(explain.options, explain.n_options)) {
    located(node->def_elem->location, [&] { read_explain_option(*node->def_elem, statement); });
  }
  if ((statement.shows_memo || statement.shows_trace) && statement.options.format != ExplainFormat::text) {
    throw SqlError(sqlstate::invalid_parameter_value, "EXPLAIN options MEMO and TRACE need FORMAT TEXT");
  }
  return statement;
}

CreateViewStatement read_view(const std::shared_ptr<const ParseTree>& tree, const PgQuery__ViewStmt& view) {
  const std::string_view schema = view.view->schemaname;
  if (*view.view->relpersistence != 't' && schema != temporary_schema) {
    throw read_only("CREATE VIEW").with_hint("Use CREATE TEMP VIEW, or put the view in the configuration file.");
  }
  if (!schema.empty() && schema != temporary_schema)
    throw SqlError(sqlstate::invalid_object_definition, "cannot create temporary relation in non-temporary schema");
  return {view.view->relname, strings_of({view.aliases, view.n_aliases}),
          SelectStatement{tree, view.query->select_stmt}, view.replace != 0};
}

DropViewStatement read_drop(const PgQuery__DropStmt& drop) {
  if (drop.remove_type != PG_QUERY__OBJECT_TYPE__OBJECT_VIEW) throw read_only("DROP");
  auto name_of = [](const Node* dotted) {
    const std::vector<std::string> parts = strings_of(items_of(*dotted));
    if (parts.size() > 1 && parts[0] != temporary_schema) throw read_only("DROP VIEW");
    return parts.back();
  };
  return {map_to_vector(Nodes(drop.objects, drop.n_objects), name_of), drop.missing_ok != 0,
          drop.behavior == PG_QUERY__DROP_BEHAVIOR__DROP_CASCADE};
}

Statement read_statement(const std::shared_ptr<const ParseTree>& tree, const PgQuery__RawStmt& raw) {
  const Node& node = *raw.stmt;
  switch (node.node_case) {
    case PG_QUERY__NODE__NODE_SELECT_STMT: return SelectStatement{tree, node.select_stmt};
    case PG_QUERY__NODE__NODE_EXPLAIN_STMT: return read_explain(tree, *node.explain_stmt);
    case PG_QUERY__NODE__NODE_VARIABLE_SET_STMT: return read_set(*node.variable_set_stmt);
    case PG_QUERY__NODE__NODE_VARIABLE_SHOW_STMT: return ShowStatement{node.variable_show_stmt->name};
    case PG_QUERY__NODE__NODE_VIEW_STMT: return read_view(tree, *node.view_stmt);
    case PG_QUERY__NODE__NODE_DROP_STMT: return read_drop(*node.drop_stmt);
    case PG_QUERY__NODE__NODE_COPY_STMT:
      throw node.copy_stmt->is_from != 0 ? read_only("COPY FROM") : not_supported("COPY TO");
    case PG_QUERY__NODE__NODE_TRANSACTION_STMT:
    case PG_QUERY__NODE__NODE_PREPARE_STMT:
    case PG_QUERY__NODE__NODE_EXECUTE_STMT:
    case PG_QUERY__NODE__NODE_DEALLOCATE_STMT:
    case PG_QUERY__NODE__NODE_DECLARE_CURSOR_STMT:
    case PG_QUERY__NODE__NODE_FETCH_STMT:
    case PG_QUERY__NODE__NODE_CLOSE_PORTAL_STMT:
    case PG_QUERY__NODE__NODE_DISCARD_STMT:
    case PG_QUERY__NODE__NODE_LISTEN_STMT:
    case PG_QUERY__NODE__NODE_UNLISTEN_STMT:
    case PG_QUERY__NODE__NODE_DO_STMT:
    case PG_QUERY__NODE__NODE_CALL_STMT: throw not_supported(to_upper(tree->token_at(raw.stmt_location)));
    default: throw read_only(to_upper(tree->token_at(raw.stmt_location)));
  }
}

}  // namespace

std::vector<Statement> parse(std::string_view sql) {
  auto tree = std::make_shared<const ParseTree>(std::string(sql));
  return map_to_vector(tree->statements(), [&](const PgQuery__RawStmt* raw) -> Statement {
    try {
      return read_statement(tree, *raw);
    } catch (SqlError& reason) {
      return RefusedStatement{std::move(reason)};
    }
  });
}

}  // namespace tufa
