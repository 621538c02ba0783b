#include "io/local_storage.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <format>
#include <system_error>
#include <utility>

#include "base/calendar.h"
#include "base/error.h"
#include "base/units.h"
#include "io/descriptor.h"
#include "io/location.h"

namespace tarn::io {
namespace {

namespace fs = std::filesystem;

class LocalInput final : public InputFile {
 public:
  explicit LocalInput(const fs::path& path) : file_(path, O_RDONLY), size_bytes_(file_.size_bytes()) {}

  int64_t size_bytes() const override { return size_bytes_; }
  void read_at(int64_t offset, std::span<char> buffer) const override { file_.read_at(offset, buffer); }

 private:
  Descriptor file_;
  int64_t size_bytes_;
};

void sync_unless_removed(const fs::path& path) {
  try {
    Descriptor(path, O_RDONLY).sync();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
  }
}

}  // namespace

class LocalStorage::Output final : public OutputFile {
 public:
  Output(LocalStorage& storage, const fs::path& path) : storage_(storage), file_(path, O_WRONLY | O_CREAT | O_EXCL) {}

  ~Output() override {
    if (!closed_) ::unlink(file_.path().c_str());
  }

  void write(std::string_view bytes) override {
    // The disk works meanwhile, or the commit's sync would wait for all of a large file.
    constexpr int64_t kWriteBackBytes = 4 * kMiB;
    file_.write_at(size_bytes_, bytes);
    const int64_t before = std::exchange(size_bytes_, size_bytes_ + std::ssize(bytes));
    if (before / kWriteBackBytes != size_bytes_ / kWriteBackBytes) file_.start_write_back();
  }

  void close() override {
    file_.start_write_back();
    file_.close();
    closed_ = true;
    storage_.mark_unsynced(file_.path());
  }

 private:
  LocalStorage& storage_;
  Descriptor file_;
  int64_t size_bytes_ = 0;
  bool closed_ = false;
};

std::unique_ptr<InputFile> LocalStorage::open(const std::string& location) {
  return std::make_unique<LocalInput>(local_path(location));
}

std::unique_ptr<OutputFile> LocalStorage::create(const std::string& location) {
  const fs::path path = fs::absolute(local_path(location));
  make_folders(path.parent_path());
  return std::make_unique<Output>(*this, path);
}

void LocalStorage::remove(const std::string& location) {
  const fs::path path = local_path(location);
  if (::unlink(path.c_str()) != 0 && errno != ENOENT) throw file_error("remove", path, errno);
}

std::optional<FileInfo> LocalStorage::stat(const std::string& location) {
  const fs::path path = local_path(location);
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) {
    if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
    throw file_error("look at", path, errno);
  }
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  const auto nanos = [](const timespec& time) { return time.tv_sec * kNanosPerSecond + time.tv_nsec; };
  return FileInfo{location, status.st_size, nanos(status.st_mtim), std::to_string(nanos(status.st_ctim))};
}

std::vector<FileInfo> LocalStorage::list(const std::string& folder) {
  const fs::path root = local_path(folder);
  std::vector<FileInfo> files;
  std::error_code error;
  fs::recursive_directory_iterator entry(root, fs::directory_options::follow_directory_symlink, error);
  if (error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory) return files;
  for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    if (auto file = stat(folder + entry->path().native().substr(root.native().size()))) {
      files.push_back(std::move(*file));
    }
  }
  if (error) throw file_error("list", root, error.value());
  return files;
}

void LocalStorage::make_folders(const fs::path& folder) {
  // One step under the lock, or a sync on another thread could drop the mark of a folder that is not there yet.
  const std::scoped_lock lock(unsynced_mutex_);
  std::error_code error;
  for (fs::path made = folder; !fs::exists(made, error) && !error; made = made.parent_path()) {
    unsynced_.insert({made, made.parent_path()});
  }
  fs::create_directories(folder, error);
  if (error) throw file_error("make the folder", folder, error.value());
}

void LocalStorage::mark_unsynced(const fs::path& path) {
  const std::scoped_lock lock(unsynced_mutex_);
  unsynced_.insert({path, path.parent_path()});
}

void LocalStorage::sync() {
  const std::scoped_lock one_at_a_time(sync_mutex_);
  std::set<fs::path> paths;
  {
    const std::scoped_lock lock(unsynced_mutex_);
    paths.swap(unsynced_);
  }
  try {
    for (const fs::path& path : paths) sync_unless_removed(path);
  } catch (const Error&) {
    const std::scoped_lock lock(unsynced_mutex_);
    unsynced_.merge(paths);
    throw;
  }
}

}  // namespace tarn::io
