#pragma once

#include <optional>
#include <string>
#include <vector>

#include "access/audit_trail.h"
#include "cli/commands.h"

namespace tarn::cli {

struct CredentialOptions {
  std::string name;
  std::vector<std::string> roles;
  std::string expires = "90d";
  bool json = false;
};
int credential_create_command(const GlobalOptions& global, const CredentialOptions& options);
int credential_list_command(const GlobalOptions& global, const CredentialOptions& options);
int credential_revoke_command(const GlobalOptions& global, const CredentialOptions& options);

struct AccessOptions {
  std::optional<std::string> subject;  // TABLE or TABLE.COLUMN
  std::optional<std::string> role;
  bool json = false;
};
int access_command(const GlobalOptions& global, const AccessOptions& options);

/// Commits what a command has added to the trail, and gives `ops` its upkeep.
void write_audit(Workspace& workspace, access::AuditTrail& trail);

}  // namespace tarn::cli
