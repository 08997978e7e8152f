#pragma once

#include "core/functions/function.h"
#include "server/engine/session_view.h"

namespace tufa {

/// What pg_catalog and its functions show to one statement. A source is asked only when something needs its tables.
class SystemCatalog final : public ObjectNames {
 public:
  struct Namespace {
    std::string name;
    Oid oid;
    Source* source = nullptr;
    const std::vector<View>* views = nullptr;

    std::shared_ptr<const Schema> schema;  // Null until it is needed.
    std::optional<std::string> problem;    // Why the source could not be listed.
  };

  SystemCatalog(SessionView session, Cancellation cancellation)
      : session_(std::move(session)), cancellation_(std::move(cancellation)) {}
  SystemCatalog(const SystemCatalog&) = delete;
  SystemCatalog& operator=(const SystemCatalog&) = delete;

  /// The one that a function's environment came from.
  static SystemCatalog& of(const Invocation& call) {
    return static_cast<SystemCatalog&>(*call.environment.occasion().objects);
  }

  const SessionView& session() const { return session_; }
  const Login& login() const;
  const Rights& rights() const { return session_.rights; }
  const Cancellation& cancellation() const { return cancellation_; }
  Environment environment() {
    return {session_.settings->style, {session_.transaction_start, session_.statement_start, this}};
  }

  std::span<Namespace> namespaces();
  const Namespace* find_namespace(Oid oid);
  /// Those that search_path names, after those that are searched anyway if `with_implicit`.
  std::vector<Namespace*> path(bool with_implicit);

  /// Of all namespaces. The session is warned of a source that is missing or out of date.
  const std::vector<const Schema*>& schemas();
  /// These give null if there is none.
  const CatalogRelation* relation(Oid oid);
  const CatalogConstraint* constraint(Oid oid);
  /// Whether its name alone means it.
  bool is_visible(const CatalogRelation& relation);
  /// With its schema only if it is not visible.
  std::string shortest_name(const CatalogRelation& relation);
  /// A source's view may be in another dialect, and any may name what is not granted. Such a text only has its columns.
  std::optional<std::string> view_definition(const CatalogRelation& relation);

  Oid find(TypeId kind, std::string_view name) override;
  std::optional<std::string> name_of(TypeId kind, Oid oid) override;

 private:
  Namespace* find_namespace(const Identifier& name);
  const Schema& load(Namespace& space);
  void list_source(Namespace& space);
  void list_views(Namespace& space);
  void replace(Namespace& space, std::shared_ptr<const Schema> schema);
  const CatalogRelation* find_relation(std::span<Namespace* const> spaces, const Identifier& name);
  Oid find_relation(std::string_view text);

  SessionView session_;
  Cancellation cancellation_;
  std::vector<View> granted_views_;
  std::vector<Namespace> namespaces_;
  std::optional<std::vector<Namespace*>> whole_path_;
  std::vector<const Schema*> schemas_;
  std::vector<std::shared_ptr<const Schema>> replaced_;  // Something may still point into them.
};

}  // namespace tufa
