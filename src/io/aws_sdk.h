#pragma once

#include <aws/core/client/ClientConfiguration.h>

#include <string>

// What the clients of AWS share. For this folder alone.
namespace tarn::io {

/// Starts the SDK if need be. With these, a configuration does not ask the instance for its region.
Aws::Client::ClientConfigurationInitValues start_aws_sdk();

/// What is empty stays as the environment and the profile have it.
void configure_aws_client(Aws::Client::ClientConfiguration& config, const std::string& region,
                          const std::string& endpoint);

}  // namespace tarn::io
