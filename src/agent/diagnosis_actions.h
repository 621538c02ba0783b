#pragma once

#include "api/diagnosis.h"
#include "llm/settings.h"

// What may follow a diagnosis. `diagnosis` is the JSON of api::diagnosis_json(); of it, no evidence that may quote a
// cell is ever sent.
namespace tarn::agent {

/// The language model's account of the findings: `model`, and `text` or else `error`.
api::Json explain_diagnosis(const llm::Settings& settings, io::Http& http, const api::Json& diagnosis);

/// The project's receivers of type `webhook`, or one for `url`. Throws kUsage if that leaves none.
std::vector<project::AlertReceiver> ticket_receivers(const project::Project& project,
                                                     const std::optional<std::string>& url);

/// Posts to each receiver the findings of the owners that it hears of, if there are any. Gives a `receiver` and an
/// `error`, which may be null, for each that was called.
api::Json post_tickets(api::Host& host, const std::vector<project::AlertReceiver>& receivers,
                       const api::Json& diagnosis);

/// One audited run for all findings whose remedy is a retry, and nothing for the others. Gives its id. Throws kUsage,
/// naming their commands, if there are only others, and kDenied unless the caller may operate the tables.
std::string retry_safely(api::Host& host, const access::Caller& caller,
                         const std::vector<diagnosis::Finding>& findings);

}  // namespace tarn::agent
