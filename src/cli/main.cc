#include <CLI/CLI.hpp>
#include <cstdio>
#include <cstdlib>
#include <functional>

#include "cli/access_commands.h"
#include "cli/agent_commands.h"
#include "cli/commands.h"
#include "cli/diagnose_command.h"
#include "cli/docs_command.h"
#include "cli/erase_command.h"
#include "cli/export_command.h"
#include "cli/maintain_command.h"
#include "cli/recovery_commands.h"
#include "cli/register_command.h"
#include "cli/serve_command.h"
#include "cli/source_commands.h"
#include "cli/terraform_command.h"
#include "cli/word_completion.h"
#include "io/trusted_authorities.h"
#include "project/yaml_schema.h"

namespace tarn::cli {
namespace {

/// Everything that the arguments fill in.
struct Arguments {
  GlobalOptions global;
  InitOptions init;
  AddOptions add;
  RunOptions run;
  QuarantineOptions quarantine;
  CheckOptions check;
  DiagnoseOptions diagnose;
  DiffOptions diff;
  LineageOptions lineage;
  DocsOptions docs;
  MaintainOptions maintain;
  EraseOptions erase;
  RepairOptions repair;
  RollbackOptions rollback;
  RetractOptions retract;
  RegisterOptions registering;
  RebuildOptions rebuild;
  BackupOptions backup;
  RestoreOptions restore;
  FsckOptions fsck;
  SqlOptions sql;
  ServeOptions serve;
  AskOptions ask;
  std::string role;
  CredentialOptions credential;
  AccessOptions access;
  ExportOptions exporting;
  TerraformOptions terraform;
  std::string table;
  std::string shell;
  std::string file_kind;
  std::vector<std::string> tokens;
  bool json = false;
  std::function<int()> command;
};

constexpr const char* kJsonHelp = "Print the result as JSON";
constexpr const char* kTableHelp = "Such as silver.orders; a bare name means silver, or else gold";

CLI::App* add_command(CLI::App& parent, Arguments& args, const char* name, const char* description,
                      std::function<int()> command) {
  CLI::App* subcommand = parent.add_subcommand(name, description);
  subcommand->callback([&args, chosen = std::move(command)] { args.command = chosen; });
  return subcommand;
}

void declare_add_command(CLI::App& app, Arguments& args) {
  CLI::App* add = add_command(app, args, "add", "Write a table file for some files, or for each table of a database",
                              [&args] { return add_table_command(args.global, args.add); });
  add->add_option("SOURCE", args.add.path, "A file, a folder, a glob in quotes, or one of the `sources` in tarn.yml")
      ->required();
  add->add_option("--name", args.add.name, "The table's name (default: from the path)");
  add->add_option("--format", args.add.format, "The source's format (default: from its files)")
      ->check(CLI::IsMember({"csv", "json", "parquet", "debezium", "dms", "avro"}));
  add->add_option("--option", args.add.source_options, "A key of `source`, such as encoding=latin-1; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  add->add_flag("--json", args.add.json, kJsonHelp);
}

void declare_run_commands(CLI::App& app, Arguments& args) {
  const auto add = [&](const char* name, const char* description, auto command) {
    CLI::App* run =
        add_command(app, args, name, description, [&args, command] { return command(args.global, args.run); });
    run->add_option("-s,--select", args.run.select,
                    "Only these: T, T+ (with what reads it) or +T (with what it reads)");
    run->add_option("--stage", args.run.stage, "Only this layer")->check(CLI::IsMember({"bronze", "silver", "gold"}));
    run->add_flag("--allow-breaking", args.run.allow_breaking,
                  "Go on although a model's contract changes in a way that breaks its readers");
    run->add_flag("--json", args.run.json, kJsonHelp);
  };
  add("plan", "Show what a run would change, and change nothing", plan_command);
  add("run", "Ingest what is new, merge it, and build models", run_command);
}

void declare_serving_commands(CLI::App& app, Arguments& args) {
  CLI::App* serve =
      add_command(app, args, "serve", "Run the pipeline continuously, and serve the lake under its policy",
                  [&args] { return serve_command(args.global, args.serve); });
  serve
      ->add_option("--listen", args.serve.listen,
                   "For the REST catalog, SQL over HTTP and metrics (default: 127.0.0.1:8181)")
      ->type_name("HOST:PORT");
  serve->add_option("--postgres-listen", args.serve.postgres_listen, "For Postgres's protocol (default: none)")
      ->type_name("HOST:PORT");
  serve->add_flag("--allow-plaintext", args.serve.allows_plaintext, "Listen beyond loopback without TLS");

  CLI::App* group =
      app.add_subcommand("credential", "Create, list or revoke the credentials of services")->require_subcommand(1);
  CredentialOptions& options = args.credential;
  const auto add = [&](const char* name, const char* description, auto command) {
    CLI::App* action = add_command(*group, args, name, description,
                                   [&args, command] { return command(args.global, args.credential); });
    action->add_flag("--json", options.json, kJsonHelp);
    return action;
  };
  CLI::App* create = add("create", "Make one, and print its secret", credential_create_command);
  create->add_option("NAME", options.name, "Its client id, and its name in ops.audit")->required();
  create->add_option("--role", options.roles, "A role of policies.yml; may be repeated")
      ->required()
      ->allow_extra_args(false);
  create->add_option("--expires", options.expires, "How long it works (default: 90d)")->type_name("AGE");
  add("list", "Show them all, without their secrets", credential_list_command);
  add("revoke", "End one at once", credential_revoke_command)->add_option("NAME", options.name)->required();

  CLI::App* access = add_command(app, args, "access", "Show who can read a table or a column, or what a role can see",
                                 [&args] { return access_command(args.global, args.access); });
  access->add_option("TABLE[.COLUMN]", args.access.subject, "Such as silver.orders or silver.orders.email");
  access->add_option("--role", args.access.role, "Only this role");
  access->add_flag("--json", args.access.json, kJsonHelp);
}

void declare_agent_commands(CLI::App& app, Arguments& args) {
  add_command(app, args, "mcp",
              "Serve the lake to an agent, by the Model Context Protocol on standard input and output",
              [&args] { return mcp_command(args.global, args.role); })
      ->add_option("--as", args.role, "The role of policies.yml that the agent has")
      ->type_name("ROLE")
      ->required();

  CLI::App* ask = add_command(app, args, "ask", "Have a language model answer a question with SQL",
                              [&args] { return ask_command(args.global, args.ask); });
  ask->add_option("QUESTION", args.ask.question, "In plain words, and in quotes")->required();
  ask->add_option("--as", args.ask.role, "See just what this role of policies.yml does")->type_name("ROLE");
  ask->add_option("--limit", args.ask.limit, "Show at most this many rows (default: 100)");
  ask->add_flag("--json", args.ask.json, kJsonHelp);
}

void declare_export_commands(CLI::App& app, Arguments& args) {
  CLI::App* group = app.add_subcommand("export", "Write the project out for another tool")->require_subcommand(1);
  const auto add_orchestrator = [&](const char* name, const char* description, auto command) {
    CLI::App* action =
        add_command(*group, args, name, description, [&args, command] { return command(args.global, args.exporting); });
    action
        ->add_option("--project-dir", args.exporting.project_dir, "Where its machines have the project (default: here)")
        ->type_name("DIR");
    return action;
  };
  add_orchestrator("airflow", "Print a DAG", export_airflow_command)
      ->add_option("--schedule", args.exporting.schedule, "A cron expression or a preset (default: @hourly)");
  add_orchestrator("stepfunctions", "Print a state machine", export_stepfunctions_command);
  CLI::App* terraform = add_command(*group, args, "terraform", "Write a module that deploys the lake on AWS",
                                    [&args] { return export_terraform_command(args.global, args.terraform); });
  terraform->add_option("DIR", args.terraform.directory, "From the project's folder (default: terraform)");
  terraform->add_flag("--no-lake", args.terraform.ignores_lake, "Do not open the catalog, and so grant no table");
  terraform->add_flag("--json", args.terraform.json, kJsonHelp);
  for (const char* engine : {"spark", "trino", "pyiceberg", "flink"}) {
    CLI::App* action = add_command(*group, args, engine, "Print this engine's settings for the lake", [&args, engine] {
      return export_connection_command(args.global, args.exporting, engine);
    });
    // Bound to the optional, an empty URL would pass for none, and so lead past the policy.
    const auto take_url = [&args](const std::string& url) { args.exporting.url = url; };
    action->add_option_function<std::string>("--url", take_url, "Go through this `tarn serve`, under the policy")
        ->type_name("URL");
    action->add_flag("--json", args.exporting.json, kJsonHelp);
  }
}

void declare_inspecting_commands(CLI::App& app, Arguments& args) {
  CLI::App* check = add_command(app, args, "check", "Run the checks on tables as readers have them", [&args] {
    return (args.check.reconcile ? reconcile_command : check_command)(args.global, args.check);
  });
  check->add_option("TABLE", args.check.tables, "Such as silver.orders (default: all that have checks)");
  check->add_option("--file", args.check.files, "Run this file's checks in place of the project's; may be repeated")
      ->allow_extra_args(false);
  check->add_flag("--coverage", args.check.coverage, "Show which columns have checks, and run none");
  check->add_flag("--reconcile", args.check.reconcile, "Compare silver with its database, value for value")
      ->excludes("--file", "--coverage");
  check->add_flag("--json", args.check.json, kJsonHelp);

  CLI::App* diff = add_command(app, args, "diff", "Show the rows that differ between two snapshots of a table",
                               [&args] { return diff_command(args.global, args.diff); });
  diff->add_option("TABLE", args.diff.table, kTableHelp)->required();
  diff->add_option("--from", args.diff.from, "A snapshot's id, a branch or a tag (default: the snapshot before --to)");
  diff->add_option("--to", args.diff.to, "Likewise (default: `held` if there is such a branch, or else `main`)");
  diff->add_option("--key", args.diff.key, "The columns that identify a row (default: the table's key)")
      ->delimiter(',');
  diff->add_option("--limit", args.diff.limit, "Show at most this many rows of each kind (default: 10)")
      ->check(CLI::NonNegativeNumber);
  diff->add_flag("--json", args.diff.json, kJsonHelp);

  CLI::App* lineage = add_command(app, args, "lineage", "Show where a table or a column comes from",
                                  [&args] { return lineage_command(args.global, args.lineage); });
  lineage->add_option("TABLE[.COLUMN]", args.lineage.subject, "Such as gold.revenue or gold.revenue.total")->required();
  lineage->add_flag("--downstream", args.lineage.downstream, "Show what it goes into instead");
  lineage->add_flag("--json", args.lineage.json, kJsonHelp);
}

void declare_docs_command(CLI::App& app, Arguments& args) {
  CLI::App* docs = add_command(app, args, "docs", "Write a plain-English page for each dataset",
                               [&args] { return docs_command(args.global, args.docs); });
  docs->add_option("TABLE", args.docs.tables, "Such as silver.orders (default: all)");
  docs->add_flag("--print", args.docs.print, "Print one table's page, and write none");
  docs->add_option("--as", args.docs.role, "Print it as this role of policies.yml gets it")->type_name("ROLE");
  docs->add_flag("--json", args.docs.json, kJsonHelp);
}

void add_repair_options(CLI::App& command, RepairOptions& options) {
  command.add_option("--reason", options.reason, "Why, for the record in ops.audit");
  command.add_flag("--dry-run", options.dry_run, "Show what it would do, and change nothing");
}

void declare_register_command(CLI::App& app, Arguments& args) {
  RegisterOptions& options = args.registering;
  CLI::App* command = add_command(app, args, "register", "Adopt an Iceberg table or a folder of Parquet",
                                  [&args] { return register_command(args.global, args.registering); });
  command->add_option("TABLE", options.table, "Its new name, such as raw.events")->required();
  command->add_option("PATH", options.path, "A metadata.json, a table's folder, or a folder of Parquet files")
      ->required();
  command->add_flag("--copy", options.copy, "Copy an Iceberg table into the warehouse, and leave the original alone");
  CLI::Option* no_hive =
      command->add_flag("--no-hive", options.no_hive, "Take no columns from folders named KEY=VALUE");
  command
      ->add_option("--partition-type", options.partition_types,
                   "The type of such a column, such as month=int; may be repeated")
      ->type_name("COLUMN=TYPE")
      ->allow_extra_args(false)
      ->excludes(no_hive);
  add_repair_options(*command, options);
  command->add_flag("--json", options.json, kJsonHelp);
}

void declare_repair_commands(CLI::App& app, Arguments& args) {
  const auto add = [&](const char* name, const char* description, auto command, auto& options) {
    CLI::App* repair =
        add_command(app, args, name, description, [&args, &options, command] { return command(args.global, options); });
    repair->add_option("TABLE", options.table, kTableHelp)->required();
    add_repair_options(*repair, options);
    repair->add_flag("--json", options.json, kJsonHelp);
    return repair;
  };
  add("pause", "Stop updating a silver table or a model", pause_command, args.repair);
  add("resume", "Update it again", resume_command, args.repair);
  add("publish", "Publish what a gate holds, whatever its checks say", publish_command, args.repair)
      ->get_option("--reason")
      ->required();
  add("rollback", "Take a table back to an earlier snapshot, and pause it", rollback_command, args.rollback)
      ->add_option("--to", args.rollback.to,
                   "A snapshot's id, a tag or a time (default: the snapshot before the last)");

  CLI::App* retract = add("retract", "Take a bad input out of every layer, for good", retract_command, args.retract);
  retract->add_option("--run", args.retract.run_id, "All that this run ingested");
  retract->add_option("--file", args.retract.file, "All that came from this source file");

  add("resync", "Load a database's table again, and delete the keys that are gone", resync_command, args.repair)
      ->get_option("TABLE")
      ->description("Such as orders, or a source's name for all its tables");

  CLI::App* rebuild = add("rebuild", "Build a table again from the layer before it", rebuild_command, args.rebuild);
  rebuild->add_option("--from", args.rebuild.from, "The first ingest hour, as YYYYMMDDHH, or a date or time in UTC");
  rebuild->add_option("--to", args.rebuild.to, "The last, likewise");
}

void declare_diagnose_command(CLI::App& app, Arguments& args) {
  DiagnoseOptions& options = args.diagnose;
  CLI::App* command = add_command(app, args, "diagnose", "Find why a table is in trouble, and what mends it",
                                  [&args] { return diagnose_command(args.global, args.diagnose); });
  command->add_option("TABLE", options.table, "Such as gold.revenue, with all that it is made from (default: all)");
  command->add_flag("--explain", options.explains, "Add the words of the language model under `llm` in tarn.yml");
  command->add_flag("--apply", options.applies, "Run the remedy, if it is only a retry");
  CLI::Option* ticket = command->add_flag("--ticket", options.tickets, "Post the findings to the project's webhooks");
  command
      ->add_option_function<std::string>(
          "--ticket-url", [&options](const std::string& url) { options.ticket_url = url; },
          "Post them to this one instead")
      ->type_name("URL")
      ->excludes(ticket);
  command
      ->add_option_function<std::string>(
          "--as", [&options](const std::string& role) { options.role = role; },
          "See just what this role of policies.yml does")
      ->type_name("ROLE");
  command->add_flag("--json", options.json, kJsonHelp);
}

void declare_erase_command(CLI::App& app, Arguments& args) {
  CLI::App* erase = add_command(app, args, "erase", "Remove a subject from a table and all that came from it, for good",
                                [&args] { return erase_command(args.global, args.erase); });
  erase->add_option("TABLE", args.erase.table, "Such as customers")->required();
  erase->add_option("--where", args.erase.condition, "Which rows are the subject's")->type_name("SQL")->required();
  erase->add_flag("--yes", args.erase.yes, "Do not ask first");
  add_repair_options(*erase, args.erase);
  erase->add_flag("--json", args.erase.json, kJsonHelp);
}

void declare_maintain_command(CLI::App& app, Arguments& args) {
  MaintainOptions& options = args.maintain;
  CLI::App* maintain = add_command(app, args, "maintain", "Compact tables, expire old snapshots and remove orphans",
                                   [&args] { return maintain_command(args.global, args.maintain); });
  maintain->add_option("TABLE", options.tables, "Such as silver.orders, or orders for all its layers (default: all)");
  maintain->add_flag("--compact", options.compact, "Rewrite small files and apply deletes");
  maintain->add_flag("--expire", options.expire, "Remove old snapshots, and the files that only they need");
  maintain->add_flag("--orphans", options.orphans, "Remove files that no snapshot needs (default: all three)");
  maintain
      ->add_option("--older-than", options.older_than, "Such as 7d (default: the table's retention; for orphans 1d)")
      ->type_name("AGE");
  maintain->add_flag("--force", options.force, "Let --older-than remove orphans that are less than a day old");
  maintain->add_option("--z-order", options.z_order, "Cluster the rows by these columns")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false);
  maintain->add_option("--target-file-size", options.target_file_size, "Such as 128MB (default: the table's)")
      ->type_name("SIZE");
  maintain->add_flag("--dry-run", options.dry_run, "List what would go, and change nothing");
  maintain->add_flag("--json", options.json, kJsonHelp);
}

void declare_recovery_commands(CLI::App& app, Arguments& args) {
  const auto add = [&](const char* name, const char* description, auto command, auto& options) {
    CLI::App* added =
        add_command(app, args, name, description, [&args, &options, command] { return command(args.global, options); });
    added->add_flag("--json", options.json, kJsonHelp);
    return added;
  };
  const auto add_without = [](CLI::App& command, std::vector<std::string>& tables) {
    return command.add_option("--without", tables, "Leave this table or view out; may be repeated")
        ->type_name("TABLE")
        ->allow_extra_args(false);
  };
  CLI::App* backup =
      add("backup", "Copy the catalog and all new files to another location", backup_command, args.backup);
  backup->add_option("LOCATION", args.backup.location, "A folder outside the lake")->required();
  backup->add_flag("--forget", args.backup.forget, "Only take the location off the lake's list of its backups")
      ->excludes(add_without(*backup, args.backup.without),
                 backup->add_flag("--verify", args.backup.verify,
                                  "Also read the copies that are there, and replace damaged ones"),
                 backup->add_flag("--force", args.backup.force,
                                  "Replace the only backup of a table, or that of the original lake"));

  CLI::App* restore = add("restore", "Bring a lake up from a backup, or after a move", restore_command, args.restore);
  CLI::Option* location =
      restore->add_option("LOCATION", args.restore.location, "The backup (default: the warehouse's folder)");
  restore->add_flag("--moved", args.restore.moved, "Rewrite the paths of a lake whose folder was moved or copied")
      ->excludes(location, add_without(*restore, args.restore.without));

  CLI::App* fsck = add("fsck", "Check files against metadata", fsck_command, args.fsck);
  fsck->add_option("TABLE", args.fsck.tables, "Such as silver.orders (default: all)");
  fsck->add_flag("--deep", args.fsck.deep, "Also decode every page, and check its checksum");
}

void declare_quarantine_commands(CLI::App& app, Arguments& args) {
  CLI::App* group = app.add_subcommand("quarantine", "List, replay or waive rejected rows")->require_subcommand(1);
  QuarantineOptions& options = args.quarantine;
  const auto add = [&](const char* name, const char* description, auto command) {
    CLI::App* action = add_command(*group, args, name, description,
                                   [&args, command] { return command(args.global, args.quarantine); });
    action->add_option("TABLE", options.table, "Such as orders")->required();
    action->add_option("--file", options.file, "Only the rows of this source file");
    action->add_option("--run", options.run_id, "Only the rows that this run rejected");
    action->add_option("--column", options.column, "Only the rows in which this column is at fault");
    action->add_flag("--json", options.json, kJsonHelp);
    return action;
  };
  CLI::App* list = add("list", "Show where each row came from, and why it was rejected", quarantine_list_command);
  list->add_option("--limit", options.limit, "At most this many rows (default: 50, or all as JSON)")
      ->check(CLI::NonNegativeNumber);
  list->add_flag("--reveal", options.reveal, "Show the rows themselves, decrypted if need be");
  add_repair_options(*add("replay", "Take in the rows that today's contract accepts", quarantine_replay_command),
                     options);
  add_repair_options(*add("waive", "Give the rows up", quarantine_waive_command), options);
}

void declare_tooling_commands(CLI::App& app, Arguments& args) {
  const auto print = [](const std::string& text) {
    std::fputs(text.c_str(), stdout);
    return kExitDone;
  };
  add_command(app, args, "completion", "Print the script with which a shell completes tarn's commands",
              [&args, print] { return print(completion_script(args.shell)); })
      ->add_option("SHELL", args.shell, "As in: source <(tarn completion bash)")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh", "fish"}));
  add_command(app, args, "schema", "Print the JSON Schema of a kind of file, for an editor",
              [&args, print] { return print(project::yaml_schema(args.file_kind)); })
      ->add_option("KIND", args.file_kind, "For tarn.yml, tables/*.yml, models/*.yml or policies.yml")
      ->required()
      ->check(CLI::IsMember({"project", "table", "model", "policies"}));
}

void declare_commands(CLI::App& app, Arguments& args) {
  const auto add = [&](const char* name, const char* description, std::function<int()> command) {
    return add_command(app, args, name, description, std::move(command));
  };

  CLI::App* init = add("init", "Start a project", [&] { return init_command(args.global, args.init); });
  init->add_option("DIR", args.init.directory, "Its folder (default: this one)");
  init->add_flag("--demo", args.init.demo, "Add a shop's tables, models and change stream");

  declare_add_command(app, args);
  declare_register_command(app, args);
  add("validate", "Check the project's files", [&] {
    return validate_command(args.global, args.json);
  })->add_flag("--json", args.json, kJsonHelp);

  declare_run_commands(app, args);
  declare_serving_commands(app, args);
  declare_inspecting_commands(app, args);
  declare_docs_command(app, args);
  declare_repair_commands(app, args);
  declare_quarantine_commands(app, args);
  declare_maintain_command(app, args);
  declare_recovery_commands(app, args);
  declare_diagnose_command(app, args);
  declare_erase_command(app, args);
  declare_export_commands(app, args);
  declare_agent_commands(app, args);

  CLI::App* sql = add("sql", "Query the lake", [&] { return sql_command(args.global, args.sql); });
  sql->add_option("QUERY", args.sql.query, "DuckDB SQL (default: standard input, or a prompt on a terminal)");
  CLI::Option* format = sql->add_option("--format", args.sql.format, "How to print the result")
                            ->check(CLI::IsMember({"table", "csv", "json", "jsonl", "parquet"}));
  sql->add_option("--as", args.sql.role, "See just what this role of policies.yml does")->type_name("ROLE");
  sql->add_flag_callback("--json", [&] { args.sql.format = "json"; }, "Short for --format json")->excludes(format);

  add("status", "Show each table's size and health, SLOs, incidents, and the last run", [&] {
    return status_command(args.global, args.json);
  })->add_flag("--json", args.json, kJsonHelp);

  CLI::App* snapshots = add("snapshots", "List a table's snapshots",
                            [&] { return snapshots_command(args.global, args.table, args.json); });
  snapshots->add_option("TABLE", args.table, kTableHelp)->required();
  snapshots->add_flag("--json", args.json, kJsonHelp);

  CLI::App* detokenize = add("detokenize", "Print the originals of tokens",
                             [&] { return detokenize_command(args.global, args.tokens, args.json); });
  detokenize->add_option("TOKEN", args.tokens, "Such as tk1_0f3a... (default: one a line on standard input)");
  detokenize->add_flag("--json", args.json, kJsonHelp);

  declare_tooling_commands(app, args);
  add("task", "Run one of Spark's tasks", task_command)->group("");
  for (const char* name : {"run", "rebuild", "maintain", "erase"}) {
    app.get_subcommand(name)
        ->add_option("--engine", args.global.engine, "Where tables' tasks run (default: as the project says)")
        ->check(CLI::IsMember({"local", "spark"}));
  }
}

int run_program(int argc, char** argv) {
  CLI::App app("Turns change streams and files into Apache Iceberg tables.", "tarn");
  Arguments args;
  app.set_version_flag("--version", "tarn " TARN_VERSION);
  app.add_option("-C", args.global.directory, "The project's folder (default: this one)")->type_name("DIR");
  app.add_option("--env", args.global.environment, "One of the `environments` in tarn.yml")->type_name("NAME");
  app.require_subcommand(0, 1)->fallthrough();
  declare_commands(app, args);
  if (argc > 2 && argv[1] == kCompleteWord) {
    print_completions(app, {argv + 2, argv + argc});
    return kExitDone;
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kExitDone : kExitUsage;
  }
  if (!args.command) {
    std::fputs(app.help().c_str(), stderr);
    return kExitUsage;
  }
  if (!app.got_subcommand("task")) io::trust_system_authorities();  // a task has those of its driver
  const int status = args.command();
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw Error(ErrorKind::kIo, "cannot write to standard output");
  }
  return status;
}

}  // namespace
}  // namespace tarn::cli

int main(int argc, char** argv) {
  using namespace tarn;
  // Arrow's own allocator keeps more memory, and faults in more fresh pages, than the C library's.
  ::setenv("ARROW_DEFAULT_MEMORY_POOL", "system", /*overwrite=*/0);
  try {
    return cli::run_program(argc, argv);
  } catch (...) {
    const Error error = current_error();
    cli::print_error(error);
    return error.kind() == ErrorKind::kUsage || error.kind() == ErrorKind::kProject ? cli::kExitUsage
                                                                                    : cli::kExitFailed;
  }
}
