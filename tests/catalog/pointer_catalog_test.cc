#include "catalog/pointer_catalog.h"

#include <gmock/gmock.h>

#include "catalog/catalog_fixture.h"

namespace tarn::catalog {
namespace {

using PointerCatalogs = CatalogFixture;

/// Holds no table, and never learns what became of a swap.
struct SilentStore final : PointerStore {
  std::vector<std::string> list_namespaces() override { return {}; }
  std::vector<TableName> list(PointerKind) override { return {}; }
  std::vector<Pointer> all() override { return {}; }
  std::optional<std::string> find(const TableName&, PointerKind) override { return std::nullopt; }
  void check_not_left_behind(const TableName&, const std::string&) override {}
  CommitResult swap(std::span<const PointerSwap>) override { return {.outcome = CommitOutcome::kUnknown}; }
};

TEST_F(PointerCatalogs, AnUnknownSwapKeepsTheMetadataFileAndClaimsNothing) {
  catalog = make_pointer_catalog(std::make_unique<SilentStore>(), storage, clock, ids);
  EXPECT_EQ(outcome({creation(kOrders)}), CommitOutcome::kUnknown);
  EXPECT_THAT(folder.files(), testing::ElementsAre(testing::EndsWith(".metadata.json")));
  EXPECT_FALSE(catalog->load(kOrders));
}

}  // namespace
}  // namespace tarn::catalog
