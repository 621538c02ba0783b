#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "iceberg/snapshot_writer.h"
#include "table/lake.h"
#include "table/progress.h"

namespace tarn::table {

/// Where data that a gate refused waits to be looked at.
constexpr std::string_view kHeldBranch = "held";

/// What bronze retention has kept of the rows that it dropped from `main`. It never expires.
constexpr std::string_view kCheckpointBranch = "checkpoint";

/// What a table is, apart from its rows.
struct TableDefinition {
  std::vector<iceberg::Field> columns;  // their ids are ignored, unless it keeps them
  std::vector<std::string> identifier_columns;
  std::vector<iceberg::PartitionTerm> partition_by;
  std::vector<iceberg::SortTerm> sort_by;
  iceberg::Properties properties;
  int format_version = 2;        // or 3
  bool keeps_field_ids = false;  // every field has one, as files that exist give it
};

/// All that the branch `checkpoint` is to have.
struct Checkpoint {
  std::vector<iceberg::DataFile> files;
  Progress progress;
};

/// What a draft has gathered, for the commit.
struct DraftChanges {
  std::vector<iceberg::TableUpdate> definition;
  bool reshapes = false;       // the schema or the layout is among them
  bool upgrades = false;       // so is the format version
  std::set<std::string> refs;  // the ones that they set or drop
  std::vector<iceberg::SnapshotId> expired;
  std::string branch{iceberg::kMainBranch};
  iceberg::FileChanges files;
  std::optional<Progress> progress;
  std::optional<Checkpoint> checkpoint;
  bool depends_on_rows = false;
  bool keeps_data_on_conflict = false;
  bool restores_schema = false;  // a new one is for this snapshot alone
};

/// One table's part of a commit, made from the table as it was planned on. It does no I/O.
class TableDraft {
 public:
  /// Creates a table, whose metadata files go as they leave its log. Throws kProject if the definition makes none.
  TableDraft(catalog::TableName name, std::string location, const TableDefinition& definition, IdSource& ids);
  /// Likewise, once the catalog has had its say on the location and the UUID.
  TableDraft(const catalog::TableName& name, std::string location, const TableDefinition& definition, const Lake& lake);
  explicit TableDraft(catalog::Table base);

  const catalog::TableName& name() const { return name_; }
  /// None for a new table.
  const std::optional<catalog::Table>& base() const { return base_; }
  /// The base with the changes to its definition so far: what new files are written against.
  /// The reference is good until the next such change.
  const iceberg::TableMetadata& metadata() const { return *metadata_; }

  // Changes to the definition. One that alters nothing is no change.
  /// Upgrades the table, before any file is written against it. Rows that it has get their ids from a snapshot in the
  /// same commit. Throws kProject for a version below the table's.
  void set_format_version(int format_version);
  /// Checked by iceberg::check_evolution().
  void set_schema(const iceberg::Schema& schema);
  /// Later files get this layout; the ones there stay as they are.
  void set_layout(std::span<const iceberg::PartitionTerm> partition_by, std::span<const iceberg::SortTerm> sort_by);
  /// The table as to write files against that have neither partitions nor a sort order. It gains a spec for them, and
  /// keeps its layout.
  iceberg::TableMetadata without_layout();
  void set_properties(const iceberg::Properties& properties);
  void remove_properties(std::span<const std::string> keys);
  /// Makes, moves or (with none) drops a branch or tag.
  void set_ref(const std::string& ref_name, std::optional<iceberg::SnapshotRef> ref);
  /// Moves `main` to one of the table's snapshots, with the schema that it had then, or (with null) to no rows at all.
  /// A layout that needs other columns than those is dropped.
  void roll_back_to(const iceberg::Snapshot* snapshot);
  /// Removes snapshots that no ref names, and leaves their files. The commit fails if another writer has done more to
  /// the refs than to move branches forward, or to drop some.
  void remove_snapshots(std::vector<iceberg::SnapshotId> ids);

  // Changes to the rows or the progress. Together they make one snapshot, unless they alter nothing.
  /// A branch that does not exist starts from `main`.
  void set_branch(std::string branch);
  /// The commit owns these files from now on, and removes them if it is refused.
  void add_files(std::vector<iceberg::DataFile> files);
  void remove_file(std::string path);
  /// The new files, of the same spec, take the removed one's place in the order and its data sequence number.
  void replace_file(std::string path, std::vector<iceberg::DataFile> files);
  /// Names a data file that added deletes are for. Once all are named, a compaction of other files is no conflict.
  void note_deletes_from(std::string path);
  void drop_dangling_vector(std::string data_path);
  void remove_all_files();
  /// Makes a snapshot in as few manifests as fit, with no entry for a file that an earlier snapshot removed.
  void rewrite_manifests();
  /// Says that the added files hold just the rows of the removed ones.
  void mark_as_rewrite();
  void set_progress(Progress progress);
  /// Beside the draft's own snapshot, which it must have, makes one of just these files the branch `checkpoint`. The
  /// commit owns them as it does added ones, which they may also be.
  void set_checkpoint(std::vector<iceberg::DataFile> files, Progress progress);
  /// A key for this snapshot's summary alone. By itself it makes no snapshot.
  void annotate(std::string key, std::string value);

  /// Fails the commit if the rows have changed since the base. Removing files and adding deletes do so by themselves.
  void require_rows_unchanged();
  /// After a conflict the added data files are the caller's again, for another draft.
  void keep_data_on_conflict() { changes_.keeps_data_on_conflict = true; }

  /// This draft's snapshot alone, as the one snapshot of the branch `held` after `main`. Readers of `main` see no
  /// change, even to the schema. Nothing if it makes no snapshot, if `held` has the same already, or if its files need
  /// a layout or a format version that the table lacks, since those are not a branch's own.
  std::optional<TableDraft> as_held() const;

  bool has_changes() const { return !changes_.definition.empty() || makes_snapshot(); }
  bool makes_snapshot() const;
  const DraftChanges& changes() const { return changes_; }

 private:
  void redefine(const std::vector<iceberg::TableUpdate>& updates);

  catalog::TableName name_;
  std::optional<catalog::Table> base_;
  std::shared_ptr<const iceberg::TableMetadata> metadata_;
  DraftChanges changes_;
};

std::optional<iceberg::SnapshotRef> find_ref(const iceberg::TableMetadata& metadata, std::string_view name);

/// The snapshot that a commit to `branch` follows: its head, or that of `main` if there is no such branch. May be null.
const iceberg::Snapshot* parent_on(const iceberg::TableMetadata& metadata, std::string_view branch);

/// Whether the table was made for data that a gate refused, and has never published any.
bool has_only_held_data(const iceberg::TableMetadata& metadata);

}  // namespace tarn::table
