#pragma once

#include "quality/checked_table.h"
#include "quality/finding.h"

// How each measure is taken. An assessment is repeated until the figures that it asks for are there, and throws if the
// check cannot run.
namespace tarn::quality {

// row_measures.cc
Assessment assess(const project::FailingRows& measure, const project::Check& check, CheckedTable& table);
Assessment assess(const project::NullRows& measure, const project::Check& check, CheckedTable& table);
Assessment assess(const project::Reference& measure, const project::Check& check, CheckedTable& table);
Assessment assess(const project::Duplicates& measure, const project::Check& check, CheckedTable& table);

// value_measures.cc
Assessment assess(const project::RowCount& measure, const project::Check& check, CheckedTable& table);
Assessment assess(const project::Aggregate& measure, const project::Check& check, CheckedTable& table);
Assessment assess(const project::Freshness& measure, const project::Check& check, CheckedTable& table);
Assessment assess(const project::QueryValue& measure, const project::Check& check, CheckedTable& table);
Assessment assess(const project::QueryRows& measure, const project::Check& check, CheckedTable& table);
Assessment assess(const project::Reconciliation& measure, const project::Check& check, CheckedTable& table);

// schema_measures.cc
Assessment assess(const project::SchemaFaults& measure, const project::Check& check, CheckedTable& table);
Assessment assess(const project::ColumnCount& measure, const project::Check& check, CheckedTable& table);

// pii_measure.cc
Assessment assess(const project::LeakedPii& measure, const project::Check& check, CheckedTable& table);

// judged_measure.cc
Assessment assess(const project::JudgedRows& measure, const project::Check& check, CheckedTable& table);

// volume.cc
Assessment assess(const project::Volume& measure, const project::Check& check, CheckedTable& table);

// completeness.cc
Assessment assess(const project::Completeness& measure, const project::Check& check, CheckedTable& table);

}  // namespace tarn::quality
