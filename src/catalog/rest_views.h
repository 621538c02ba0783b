#pragma once

#include "catalog/catalog.h"
#include "catalog/rest_session.h"

namespace tarn::catalog {

/// The views of a REST catalog, if it has any. The protocol has no condition on a view's version, so of two writers at
/// one instant the later wins.
class RestViews {
 public:
  /// The session must outlive it.
  RestViews(RestSession& session, bool chooses_locations) : session_(session), chooses_locations_(chooses_locations) {}

  std::vector<TableName> list();
  std::optional<View> load(const TableName& name);

  /// Throws kUnsupported unless the catalog has views.
  void require_support(const TableName& name);
  /// Makes, replaces or, if `next` is null, drops it.
  RestAnswer write(const TableName& name, const std::optional<View>& base, const iceberg::ViewMetadata* next);

 private:
  bool are_offered();

  RestSession& session_;
  bool chooses_locations_;
};

}  // namespace tarn::catalog
