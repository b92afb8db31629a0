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

// Asking for STATX_DIOALIGN also rules out two hazards. Kernels before 5.16 can show zeros to a reader at the
// end of a direct write, and lack that flag. Btrfs does not compress direct writes, and does not report it.
std::optional<File> File::open_direct() const {
  struct statx status {};
  if (::statx(descriptor_, "", AT_EMPTY_PATH, STATX_DIOALIGN, &status) != 0) return std::nullopt;
  const std::size_t alignment = std::max(status.stx_dio_offset_align, status.stx_dio_mem_align);
  if (alignment == 0 || alignment > kDirectBlockBytes) return std::nullopt;
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor_);
  const int direct = ::open(link.c_str(), O_WRONLY | O_APPEND | O_DIRECT | O_CLOEXEC);
  if (direct < 0) return std::nullopt;
  return File(direct, name_);
}

void File::fail(std::string_view action) const { fail_on(action, name_); }

std::optional<std::uint64_t> File::size() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) fail("examine");
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size;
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

std::size_t File::try_write(std::string_view bytes) {
  const ssize_t written = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
  return static_cast<std::size_t>(std::max<ssize_t>(written, 0));
}

void File::truncate(std::uint64_t size) {
  if (::ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail("shorten");
}

void File::sync() const {
  // Pipes and terminals answer EINVAL: they hold nothing to make durable.
  if (::fdatasync(descriptor_) != 0 && errno != EINVAL) fail("sync");
}

void File::uncache(std::uint64_t offset, std::uint64_t count) const {
  // It is only advice, for which a count of 0 would mean the rest of the file.
  if (count > 0)
    (void)::posix_fadvise(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(count),
                          POSIX_FADV_DONTNEED);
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
