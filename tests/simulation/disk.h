#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pipeline/random_stream.h"
#include "simulation/journal.h"

namespace tarn::simulation {

/// Real files that bear the simulation's time, and are durable only once the process that wrote them has synced.
class Disk {
 public:
  Disk(io::Storage& files, Clock& clock) : files_(files), clock_(clock) {}

  /// Each unsynced file is lost, or keeps half of its bytes.
  void cut_power(test::RandomStream& random, Journal& journal) {
    for (const auto& [location, process] : std::exchange(unsynced_, {})) {
      const std::filesystem::path path = io::local_path(location);
      if (random.below(2) == 0) {
        std::filesystem::remove(path);
      } else {
        std::filesystem::resize_file(path, std::filesystem::file_size(path) / 2);
      }
      journal.count("effect: unsynced file lost");
    }
  }

  /// The disk as one process uses it.
  class Mount final : public io::Storage {
   public:
    explicit Mount(Disk& disk) : disk_(disk), process_(++disk.processes_) {}

    std::unique_ptr<io::InputFile> open(const std::string& location) override { return disk_.files_.open(location); }

    std::unique_ptr<io::OutputFile> create(const std::string& location) override {
      return std::make_unique<Output>(*this, location);
    }

    void remove(const std::string& location) override {
      disk_.files_.remove(location);
      disk_.unsynced_.erase(location);
    }

    std::optional<io::FileInfo> stat(const std::string& location) override {
      std::optional<io::FileInfo> file = disk_.files_.stat(location);
      if (file) disk_.stamp(*file);
      return file;
    }

    std::vector<io::FileInfo> list(const std::string& folder) override {
      std::vector<io::FileInfo> files = disk_.files_.list(folder);
      std::ranges::sort(files, std::greater(), &io::FileInfo::location);  // any order will do that is always the same
      for (io::FileInfo& file : files) disk_.stamp(file);
      return files;
    }

    void sync() override {
      std::erase_if(disk_.unsynced_, [&](const auto& file) { return file.second == process_; });
    }

   private:
    class Output final : public io::OutputFile {
     public:
      Output(Mount& mount, const std::string& location)
          : mount_(mount), location_(location), file_(mount.disk_.files_.create(location)) {
        mount.disk_.written_micros_[location] = mount.disk_.clock_.now_micros();
      }

      void write(std::string_view bytes) override { file_->write(bytes); }
      void close() override {
        file_->close();
        // Another process may have removed it while it was open.
        if (mount_.disk_.files_.stat(location_)) mount_.disk_.unsynced_[location_] = mount_.process_;
      }

     private:
      Mount& mount_;
      std::string location_;
      std::unique_ptr<io::OutputFile> file_;
    };

    Disk& disk_;
    int process_;
  };

 private:
  /// A file that no process wrote is as old as the first look at it.
  void stamp(io::FileInfo& file) {
    const auto [written, is_new] = written_micros_.try_emplace(file.location);
    if (is_new) written->second = clock_.now_micros();
    file.modified_nanos = written->second * 1000;
    file.version = std::to_string(written->second);
  }

  io::Storage& files_;
  Clock& clock_;
  int processes_ = 0;
  std::map<std::string, int> unsynced_;  // each with the process that wrote it
  std::map<std::string, int64_t> written_micros_;
};

}  // namespace tarn::simulation
