#include "source/record_stream.h"

#include <utility>

#include "base/error.h"

namespace tarn::source {

void meet_loss(const StreamRequest& request, StreamBatch& batch, std::string what) {
  if (!request.accepts_loss) throw Error(ErrorKind::kNotFound, std::move(what));
  batch.losses.push_back(std::move(what));
}

}  // namespace tarn::source
