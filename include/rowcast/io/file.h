#pragma once
#include <sys/stat.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "rowcast/base/buffer.h"
#include "rowcast/base/error.h"

namespace rowcast {

// The reader of a pipe has gone.
class PipeClosed : public Error {
 public:
  using Error::Error;
};

// An open file. Every failure throws Error with its name and the cause.
class File {
 public:
  // `flags` are those of open(2).
  static File open(const std::string& path, int flags);
  // Makes a file with no name, which vanishes with the process.
  static File temporary(const std::string& directory);
  static File standard_output();
  static File standard_input();

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  [[nodiscard]] const std::string& name() const { return name_; }
  // A pipe or a device has no size.
  [[nodiscard]] std::optional<std::uint64_t> size() const;
  // Whether the path that it was opened by still leads to it.
  [[nodiscard]] bool is_at_its_path() const;
  // Whether it is a regular file that no path leads to.
  [[nodiscard]] bool is_deleted() const;

  // read() and read_at() return 0 only at the end.
  [[nodiscard]] std::size_t read(char* into, std::size_t count);
  [[nodiscard]] std::size_t read_at(std::uint64_t offset, char* into, std::size_t count) const;
  // Throws Error if the file ends before `count` bytes are read.
  void append_to(Buffer& out, std::uint64_t offset, std::size_t count) const;

  // Whether read() would return at once, after waiting that long for it.
  [[nodiscard]] bool awaits_reading(std::chrono::milliseconds wait) const;
  void write(std::string_view bytes);
  void truncate(std::uint64_t size);
  // Makes what was written durable. Another thread may be writing meanwhile.
  void sync() const;
  // Starts what was written on its way to the disk, and lets the kernel reuse the memory that caches whatever
  // has arrived there before `end`. Another thread may be writing meanwhile.
  void uncache_before(std::uint64_t end) const;
  // Takes an exclusive lock that lasts while the file is open. False if another process has it.
  [[nodiscard]] bool try_lock();
  // Whether another open file has that lock. Asking does not disturb it.
  [[nodiscard]] bool is_locked() const;

 private:
  File(int descriptor, std::string name);
  [[noreturn]] void fail(std::string_view action) const;
  [[nodiscard]] struct stat status() const;

  int descriptor_;
  std::string name_;
};

// Throws Error if the file has more than `largest_bytes`.
std::string read_whole_file(const std::string& path, std::size_t largest_bytes);

// Makes the name of a new file or directory durable.
void sync_parent_directory(const std::string& path);

}  // namespace rowcast
