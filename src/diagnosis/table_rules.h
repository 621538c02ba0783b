#pragma once

#include "diagnosis/facts.h"
#include "diagnosis/finding.h"

// The rules for one table's own trouble. Each gives the cause, its remedy and the evidence that decided.
namespace tarn::diagnosis {

Finding judge_failure(const Facts& facts, const TableFacts& table);
/// `check` holds the table, or fails on what readers have.
Finding judge_check(const Facts& facts, const TableFacts& table, const observe::Cause& check);
Finding judge_rejects(const TableFacts& table);

/// "tarn VERB NAME"
std::string command_on(std::string_view verb, const std::string& name);
/// "tarn run --select A B"
std::string run_of(const std::vector<std::string>& selectors);
/// The run of a table and all that reads it.
std::string run_from(const TableFacts& table);

}  // namespace tarn::diagnosis
