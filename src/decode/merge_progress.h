#pragma once

#include <string_view>

// The keys of silver's progress that its checks read too. merge::Watermark says what they mean.
namespace tarn::decode {

constexpr std::string_view kMergedSequenceProgress = "bronze-sequence-number";
constexpr std::string_view kMergedEventsProgress = "bronze-events";
constexpr std::string_view kFloorProgress = "floor";

}  // namespace tarn::decode
