#pragma once

#include "diagnosis/facts.h"
#include "diagnosis/finding.h"

// Facts as sentences.
namespace tarn::diagnosis {

/// "2h 5m ago"
std::string ago(int64_t micros, int64_t now_micros);

std::string describe(const std::string& table, const ColumnChange& change, int64_t now_micros);

std::vector<Evidence> check_evidence(const observe::Cause& check);

/// What bears on any trouble of the table: its last day's runs, drift, its inputs, its sources and its cluster.
std::vector<Evidence> background_of(const Facts& facts, const TableFacts& table);

}  // namespace tarn::diagnosis
