#include "sql/statement.h"

#include <map>

#include "core/lists.h"
#include "core/types/datetime_text.h"
#include "core/types/scalar_text.h"
#include "core/types/text.h"
#include "sql/binding.h"
#include "sql/copy_statement.h"

namespace tufa {
namespace {

constexpr int access_share_lock = 1;  // It only keeps a table from being dropped. pg_dump takes it.

using Tree = std::shared_ptr<const ParseTree>;

std::string setting_value(const Node* node) {
  if (node->node_case == PG_QUERY__NODE__NODE_TYPE_CAST) {  // SET TIME ZONE INTERVAL '-03:30', which becomes hours.
    const Interval offset =
        parse_interval(setting_value(node->type_cast->arg),
                       IntervalQualifier::from_modifier(bind_type(*node->type_cast->type_name).modifier));
    return fmt::format("{}", static_cast<double>(offset.span()) / micros_per_hour);
  }
  if (node->node_case != PG_QUERY__NODE__NODE_A_CONST) throw unsupported_node(*node);
  const PgQuery__AConst& constant = *node->a_const;
  if (constant.val_case == PG_QUERY__A__CONST__VAL_IVAL) return std::to_string(constant.ival->ival);
  return constant.val_case == PG_QUERY__A__CONST__VAL_FVAL ? constant.fval->fval : constant.sval->sval;
}

/// Such as ISOLATION LEVEL SERIALIZABLE, as changes of settings.
std::vector<SetStatement::Change> read_modes(Nodes modes, const std::string& prefix = "") {
  return map_to_vector(modes, [&](const Node* mode) {
    return SetStatement::Change{prefix + mode->def_elem->defname, {setting_value(mode->def_elem->arg)}};
  });
}

SetStatement read_set(const PgQuery__VariableSetStmt& set) {
  const Nodes args(set.args, set.n_args);
  const std::string name = set.name;
  SetStatement statement{.is_local = set.is_local != 0, .is_reset = set.kind == PG_QUERY__VARIABLE_SET_KIND__VAR_RESET};
  switch (set.kind) {
    case PG_QUERY__VARIABLE_SET_KIND__VAR_RESET_ALL: return {.is_reset = true};
    case PG_QUERY__VARIABLE_SET_KIND__VAR_SET_CURRENT: throw not_supported("SET FROM CURRENT");
    case PG_QUERY__VARIABLE_SET_KIND__VAR_SET_MULTI:
      if (name == "TRANSACTION") return {read_modes(args), true};
      if (name != "SESSION CHARACTERISTICS") throw not_supported("SET " + name);
      statement.changes = read_modes(args, "default_");
      return statement;
    default: statement.changes = {{name, map_to_vector(args, setting_value)}}; return statement;
  }
}

TransactionStatement read_transaction(const PgQuery__TransactionStmt& syntax) {
  using enum TransactionStatement::Kind;
  auto kind = [&] {
    switch (syntax.kind) {
      case PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_BEGIN: return begin;
      case PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_START: return start;
      case PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_COMMIT: return commit;
      case PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_ROLLBACK: return rollback;
      case PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_SAVEPOINT: return savepoint;
      case PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_RELEASE: return release;
      case PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_ROLLBACK_TO: return rollback_to;
      default: throw not_supported("two-phase commit");
    }
  };
  return {kind(), read_modes({syntax.options, syntax.n_options}), syntax.savepoint_name, syntax.chain != 0};
}

PrepareStatement read_prepare(const Tree& tree, const PgQuery__PrepareStmt& prepare, std::string_view text) {
  if (prepare.query->node_case != PG_QUERY__NODE__NODE_SELECT_STMT) throw read_only("PREPARE of a change");
  auto type_of = [](const Node* node) {
    const bool is_open = builtin_name({node->type_name->names, node->type_name->n_names}) == "unknown";
    return is_open ? TypeId::unknown : bind_type(*node->type_name).id;
  };
  return {prepare.name,
          map_to_vector(Nodes(prepare.argtypes, prepare.n_argtypes), type_of),
          {tree, prepare.query->select_stmt},
          std::string(text)};
}

DeclareStatement read_declare(const Tree& tree, const PgQuery__DeclareCursorStmt& declare, std::string_view text) {
  enum Option : uint8_t { binary = 0x01, scroll = 0x02, no_scroll = 0x04, hold = 0x20 };
  auto has = [&](Option option) { return (declare.options & option) != 0; };
  if (has(scroll) && has(no_scroll))
    throw SqlError(sqlstate::invalid_cursor_definition, "cannot specify both SCROLL and NO SCROLL");
  return {declare.portalname,
          {has(binary), has(scroll) || has(no_scroll) ? std::optional(has(scroll)) : std::nullopt, has(hold)},
          {tree, declare.query->select_stmt},
          std::string(text)};
}

FetchStatement read_fetch(const PgQuery__FetchStmt& fetch) {
  using enum FetchStatement::Direction;
  return {fetch.portalname,
          fetch.direction == PG_QUERY__FETCH_DIRECTION__FETCH_ABSOLUTE   ? absolute
          : fetch.direction == PG_QUERY__FETCH_DIRECTION__FETCH_RELATIVE ? relative
                                                                         : onward,
          fetch.direction == PG_QUERY__FETCH_DIRECTION__FETCH_BACKWARD ? -fetch.how_many : fetch.how_many,
          fetch.ismove != 0};
}

Statement read_discard(const PgQuery__DiscardStmt& discard) {
  switch (discard.target) {
    case PG_QUERY__DISCARD_MODE__DISCARD_ALL: return DiscardStatement{DiscardStatement::Target::all};
    case PG_QUERY__DISCARD_MODE__DISCARD_TEMP: return DiscardStatement{DiscardStatement::Target::temporary_views};
    case PG_QUERY__DISCARD_MODE__DISCARD_PLANS: return IdleStatement{"DISCARD PLANS"};
    default: return IdleStatement{"DISCARD SEQUENCES"};
  }
}

void read_explain_option(const PgQuery__DefElem& option, ExplainStatement& statement) {
  const std::string_view name = option.defname;
  const std::string value = to_lower(option_value(option));
  // Tools send these with every EXPLAIN. They ask for figures that Tufa lacks, or always gives.
  constexpr std::array<std::string_view, 5> idle_switches{"buffers", "settings", "summary", "timing", "wal"};
  const std::map<std::string_view, bool*> switches{{"analyze", &statement.analyzes},
                                                   {"costs", &statement.options.costs},
                                                   {"memo", &statement.shows_memo},
                                                   {"trace", &statement.shows_trace},
                                                   {"verbose", &statement.is_verbose}};
  if (switches.contains(name)) {
    *switches.at(name) = parse_bool(value);
  } else if (contains(idle_switches, name)) {
    parse_bool(value);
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

ExplainStatement read_explain(const Tree& tree, const PgQuery__ExplainStmt& explain) {
  ExplainStatement statement;
  const Node& query = *explain.query;
  switch (query.node_case) {
    case PG_QUERY__NODE__NODE_SELECT_STMT: statement.query = SelectStatement{tree, query.select_stmt}; break;
    case PG_QUERY__NODE__NODE_DECLARE_CURSOR_STMT:
      statement.query = read_declare(tree, *query.declare_cursor_stmt, "").select;
      break;
    case PG_QUERY__NODE__NODE_EXECUTE_STMT:
      statement.query = ExecuteStatement{query.execute_stmt->name, tree, query.execute_stmt};
      break;
    default: throw read_only("EXPLAIN of a change");
  }
  for (const Node* node : Nodes(explain.options, explain.n_options)) {
    located(node->def_elem->location, [&] { read_explain_option(*node->def_elem, statement); });
  }
  if ((statement.shows_memo || statement.shows_trace) && statement.options.format != ExplainFormat::text) {
    throw SqlError(sqlstate::invalid_parameter_value, "EXPLAIN options MEMO and TRACE need FORMAT TEXT");
  }
  return statement;
}

CreateViewStatement read_view(const Tree& tree, const PgQuery__ViewStmt& view) {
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

RefreshStatement read_refresh(const PgQuery__RefreshMatViewStmt& refresh) {
  return {refresh.relation->schemaname, refresh.relation->relname, refresh.skip_data != 0};
}

Statement read_statement(const Tree& tree, const PgQuery__RawStmt& raw) {
  const Node& node = *raw.stmt;
  switch (node.node_case) {
    case PG_QUERY__NODE__NODE_SELECT_STMT: return SelectStatement{tree, node.select_stmt};
    case PG_QUERY__NODE__NODE_EXPLAIN_STMT: return read_explain(tree, *node.explain_stmt);
    case PG_QUERY__NODE__NODE_VARIABLE_SET_STMT: return read_set(*node.variable_set_stmt);
    case PG_QUERY__NODE__NODE_VARIABLE_SHOW_STMT: return ShowStatement{node.variable_show_stmt->name};
    case PG_QUERY__NODE__NODE_VIEW_STMT: return read_view(tree, *node.view_stmt);
    case PG_QUERY__NODE__NODE_DROP_STMT: return read_drop(*node.drop_stmt);
    case PG_QUERY__NODE__NODE_REFRESH_MAT_VIEW_STMT: return read_refresh(*node.refresh_mat_view_stmt);
    case PG_QUERY__NODE__NODE_COPY_STMT: return read_copy(tree, *node.copy_stmt);
    case PG_QUERY__NODE__NODE_TRANSACTION_STMT: return read_transaction(*node.transaction_stmt);
    case PG_QUERY__NODE__NODE_PREPARE_STMT: return read_prepare(tree, *node.prepare_stmt, tree->text_of(raw));
    case PG_QUERY__NODE__NODE_EXECUTE_STMT: return ExecuteStatement{node.execute_stmt->name, tree, node.execute_stmt};
    case PG_QUERY__NODE__NODE_DEALLOCATE_STMT: return DeallocateStatement{node.deallocate_stmt->name};
    case PG_QUERY__NODE__NODE_DECLARE_CURSOR_STMT:
      return read_declare(tree, *node.declare_cursor_stmt, tree->text_of(raw));
    case PG_QUERY__NODE__NODE_FETCH_STMT: return read_fetch(*node.fetch_stmt);
    case PG_QUERY__NODE__NODE_CLOSE_PORTAL_STMT: return CloseStatement{node.close_portal_stmt->portalname};
    case PG_QUERY__NODE__NODE_DISCARD_STMT: return read_discard(*node.discard_stmt);
    case PG_QUERY__NODE__NODE_UNLISTEN_STMT: return IdleStatement{"UNLISTEN"};
    case PG_QUERY__NODE__NODE_CONSTRAINTS_SET_STMT: return IdleStatement{"SET CONSTRAINTS"};
    case PG_QUERY__NODE__NODE_LOCK_STMT:
      if (node.lock_stmt->mode != access_share_lock) throw read_only("LOCK TABLE");
      return IdleStatement{"LOCK TABLE"};
    case PG_QUERY__NODE__NODE_LISTEN_STMT:
    case PG_QUERY__NODE__NODE_DO_STMT:
    case PG_QUERY__NODE__NODE_CALL_STMT: throw not_supported(to_upper(tree->token_at(raw.stmt_location)));
    default: throw read_only(to_upper(tree->token_at(raw.stmt_location)));
  }
}

/// Null if it has none.
SelectStatement* query_of(Statement& statement) {
  auto find = []<class Kind>(Kind& each) -> SelectStatement* {
    if constexpr (std::same_as<Kind, SelectStatement>) return &each;
    if constexpr (std::same_as<Kind, ExplainStatement>) return std::get_if<SelectStatement>(&each.query);
    if constexpr (requires { each.select; }) return &each.select;
    return nullptr;
  };
  return std::visit(find, statement);
}

std::vector<Statement> read_all(const Tree& tree, bool sees_streams) {
  return map_to_vector(tree->statements(), [&](const PgQuery__RawStmt* raw) -> Statement {
    try {
      Statement statement = read_statement(tree, *raw);
      if (SelectStatement* select = query_of(statement)) {
        select->given_in = {tree, tree->text_of(*raw)};
        select->is_stream = sees_streams && tree->has_stream_word(*raw);
      }
      return statement;
    } catch (SqlError& reason) {
      return RefusedStatement{std::move(reason)};
    }
  });
}

/// The tree, or else the syntax error.
std::variant<Tree, SqlError> try_to_parse(std::string_view sql, bool sees_streams) try {
  return std::make_shared<const ParseTree>(std::string(sql), sees_streams);
} catch (SqlError& error) {
  if (error.state != sqlstate::syntax_error) throw;
  return std::move(error);
}

}  // namespace

std::vector<Statement> parse(std::string_view sql) {
  const auto plain = try_to_parse(sql, false);
  const Tree* tree = std::get_if<Tree>(&plain);
  if (tree == nullptr) return read_all(std::make_shared<const ParseTree>(std::string(sql), true), true);
  std::vector<Statement> statements = read_all(*tree, false);
  if (std::ranges::none_of((*tree)->statements(), [&](const auto* raw) { return (*tree)->has_stream_word(*raw); }))
    return statements;
  const auto other = try_to_parse(sql, true);
  if (!std::holds_alternative<Tree>(other)) return statements;
  for (size_t i = 0; Statement & reading : read_all(std::get<Tree>(other), true)) {
    SelectStatement* select = query_of(statements.at(i++));
    if (const SelectStatement* stream = query_of(reading); select != nullptr && stream != nullptr && stream->is_stream)
      select->as_stream = std::make_shared<const SelectStatement>(*stream);
  }
  return statements;
}

bool is_empty(const Statement& statement) {
  const auto* idle = std::get_if<IdleStatement>(&statement);
  return idle != nullptr && idle->command.empty();
}

bool gives_rows(const Statement& statement) {
  if (const auto* fetch = std::get_if<FetchStatement>(&statement)) return !fetch->only_moves;
  return std::holds_alternative<SelectStatement>(statement) || std::holds_alternative<ExecuteStatement>(statement) ||
         std::holds_alternative<ExplainStatement>(statement) || std::holds_alternative<ShowStatement>(statement);
}

std::optional<std::string_view> lone_text_of(const SelectStatement& select) {
  if (select.tree->statements().size() != 1) return std::nullopt;
  return select.tree->text();
}

std::string text_of(const SelectStatement& select) { return select.tree->deparse(*select.syntax); }

}  // namespace tufa
