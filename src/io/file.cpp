#include "rowcast/io/file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>

namespace rowcast {
namespace {

[[noreturn]] void fail_on(std::string_view action, const std::string& name) {
  const int code = errno;
  const std::string cause = std::generic_category().message(code);
  if (code == EPIPE) throw PipeClosed("The reader of {} has gone. Start rowcast again with one.", name);
  const bool full = code == ENOSPC || code == EDQUOT || code == EFBIG;
  throw Error("Cannot {} {}: {}. {}", action, name, cause,
              full ? "The disk is full: free some space, then start rowcast again."
                   : "Check the path and its permissions.");
}

}  // namespace

File::File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::open(const std::string& path, int flags) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
  // A URL is not shown, since it may hold a password.
  if (descriptor < 0 && path.find("://") != std::string::npos)
    throw Error("A URL was given where a file is needed. Name a server with --host, --user and --password.");
  if (descriptor < 0) fail_on("open", path);
  return {descriptor, path};
}

// Named and then unlinked, because NFS and some container file systems have no O_TMPFILE.
File File::temporary(const std::string& directory) {
  std::string path = directory + "/spill-XXXXXX";
  const int descriptor = ::mkostemp(path.data(), O_APPEND | O_CLOEXEC);
  if (descriptor < 0) fail_on("create a spill file in", directory);
  ::unlink(path.c_str());
  return {descriptor, "a spill file in " + directory};
}

File File::standard_output() {
  const int descriptor = ::dup(STDOUT_FILENO);
  if (descriptor < 0) fail_on("open", "stdout");
  return {descriptor, "stdout"};
}

void File::fail(std::string_view action) const { fail_on(action, name_); }

struct stat File::status() const {
  struct stat found {};
  if (::fstat(descriptor_, &found) != 0) fail("examine");
  return found;
}

std::optional<std::uint64_t> File::size() const {
  const struct stat own = status();
  if (!S_ISREG(own.st_mode)) return std::nullopt;
  return own.st_size;
}

bool File::is_at_its_path() const {
  const struct stat own = status();
  struct stat named {};
  return ::stat(name_.c_str(), &named) == 0 && named.st_dev == own.st_dev && named.st_ino == own.st_ino;
}

bool File::is_deleted() const {
  const struct stat own = status();
  return S_ISREG(own.st_mode) && own.st_nlink == 0;
}

std::size_t File::read(char* into, std::size_t count) {
  const ssize_t got = TEMP_FAILURE_RETRY(::read(descriptor_, into, count));
  if (got < 0) fail("read");
  return static_cast<std::size_t>(got);
}

std::size_t File::read_at(std::uint64_t offset, char* into, std::size_t count) const {
  const ssize_t got = TEMP_FAILURE_RETRY(::pread(descriptor_, into, count, static_cast<off_t>(offset)));
  if (got < 0) fail("read");
  return static_cast<std::size_t>(got);
}

void File::append_to(Buffer& out, std::uint64_t offset, std::size_t count) const {
  for (std::size_t done = 0; done < count;) {
    char* const end = out.room(count - done);
    const std::size_t got = read_at(offset + done, end, count - done);
    if (got == 0) throw Error("{} has been cut short. Check the disk, and start rowcast again.", name_);
    out.end_at(end + got);
    done += got;
  }
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {  // A parent process can leave stdout non-blocking.
      pollfd writable{descriptor_, POLLOUT, 0};
      ::poll(&writable, 1, -1);
    } else {
      fail("write to");
    }
  }
}

void File::truncate(std::uint64_t size) {
  if (::ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail("shorten");
}

void File::sync() const {
  // Pipes and terminals answer EINVAL: they hold nothing to make durable.
  if (::fdatasync(descriptor_) != 0 && errno != EINVAL) fail("sync");
}

// Both calls are only advice. Neither waits, so the report of a failed write is left for sync().
void File::uncache_before(std::uint64_t end) const {
  (void)::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
  // A length of 0 would mean the whole file.
  if (end > 0) (void)::posix_fadvise(descriptor_, 0, static_cast<off_t>(end), POSIX_FADV_DONTNEED);
}

bool File::try_lock() {
  struct flock whole_file = {.l_type = F_WRLCK};
  if (::fcntl(descriptor_, F_OFD_SETLK, &whole_file) == 0) return true;
  if (errno != EAGAIN && errno != EACCES) fail("lock");
  return false;
}

bool File::is_locked() const {
  struct flock whole_file = {.l_type = F_RDLCK};
  if (::fcntl(descriptor_, F_OFD_GETLK, &whole_file) != 0) fail("lock");
  return whole_file.l_type != F_UNLCK;
}

std::string read_whole_file(const std::string& path, std::size_t largest_bytes) {
  File file = File::open(path, O_RDONLY);
  const std::uint64_t expected = file.size().value_or(0);
  std::string text;
  for (std::array<char, 16384> block{}; const std::size_t got = file.read(block.data(), block.size());) {
    text.append(block.data(), got);
    if (std::max<std::uint64_t>(expected, text.size()) > largest_bytes) {
      throw Error("{} is larger than the limit of {} KiB. Check that it is the right file.", path,
                  largest_bytes >> 10);
    }
  }
  return text;
}

void sync_parent_directory(const std::string& path) {
  File::open(std::filesystem::canonical(path).parent_path(), O_RDONLY | O_DIRECTORY).sync();
}

File File::standard_input() { return {::dup(STDIN_FILENO), "stdin"}; }

bool File::awaits_reading(std::chrono::milliseconds wait) const {
  pollfd readable{descriptor_, POLLIN, 0};
  return ::poll(&readable, 1, static_cast<int>(wait.count())) > 0;
}

}  // namespace rowcast
