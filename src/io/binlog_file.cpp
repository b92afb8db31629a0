#include "rowcast/io/binlog_file.h"

#include <fcntl.h>

#include "rowcast/binlog/control_events.h"

namespace rowcast {
namespace {

constexpr std::string_view kMagic = "\376bin";
constexpr std::string_view kEncrypted =
    "is encrypted. Read it through its server, with `rowcast dump --host`";

// What a file is, by its first bytes.
constexpr std::pair<std::string_view, std::string_view> kOtherKinds[] = {
    {"\375bin", kEncrypted},
    {"\xFE\xFE\x0D\x01",
     "is a binlog of MariaDB's binlog_storage_engine=innodb, which rowcast cannot read. Use mariadb-binlog, "
     "or run the server without that setting"},
    {"\x1F\x8B", "is compressed. Unpack it with gunzip, or give <(zcat FILE)"},
    {"\x28\xB5\x2F\xFD", "is compressed. Unpack it with unzstd, or give <(zstdcat FILE)"},
    {"\3757zX", "is compressed. Unpack it with unxz, or give <(xzcat FILE)"},
    {"BZh", "is compressed. Unpack it with bunzip2, or give <(bzcat FILE)"},
    {"PK\x03\x04", "is a zip archive. Unpack it, and give the binlog files in it"},
};

[[noreturn]] void refuse_kind(const std::string& path, std::string_view start) {
  for (const auto& [magic, verdict] : kOtherKinds) {
    if (start.starts_with(magic)) throw Error("{} {}.", path, verdict);
  }
  if (path.ends_with(".index") || path.ends_with(".idx"))
    throw Error("{} is not a binlog file, but an index. Give only the files that end in a number.", path);
  throw Error("{} is not a binlog file. Give files such as binlog.000001, as the server wrote them.", path);
}

// The first releases of MySQL 5.1 wrote rows events of their own.
void require_readable_version(const std::string& path, const Event& description) {
  const std::uint32_t version = read_format_description(description.body).server.number;
  if (version < 50100 || version >= 50118) return;
  throw Error(
      "{} was written by MySQL 5.1.{}, and rowcast reads rows from 5.1.18 on. Use its own mysqlbinlog.", path,
      version % 100);
}

// A server that sends its binlog decrypts it, and marks this event as one to ignore.
bool starts_encryption(const EventHeader& header) {
  return (header.type == EventType::kStartEncryption || header.type == EventType::kPerconaStartEncryption) &&
         (header.flags & EventHeader::kIgnorable) == 0;
}

}  // namespace

BinlogFile::BinlogFile(const std::string& path)
    : file_(File::open(path, O_RDONLY)), next_{path.substr(path.rfind('/') + 1), Coordinates::kFirstOffset} {
  fill(kMagic.size());
  if (!as_text(input_.unread()).starts_with(kMagic)) refuse_kind(path, as_text(input_.unread()));
  input_.take(kMagic.size());
}

PopResult BinlogFile::next(EventBatch& batch, std::chrono::milliseconds /*wait*/) {
  batch.clear();
  try {
    while (!failure_ && batch.size() < EventBatch::kFullBytes && read_event(batch)) {
    }
  } catch (const DecodeError& damage) {
    failure_ = std::make_exception_ptr(DamagedBinlog(next_, damage));
  } catch (const Error&) {
    failure_ = std::current_exception();
  }
  if (!batch.empty()) return PopResult::kItem;
  if (failure_) std::rethrow_exception(failure_);
  return PopResult::kClosed;
}

bool BinlogFile::read_event(EventBatch& batch) {
  const bool first = next_.offset == Coordinates::kFirstOffset;
  if (!fill(EventHeader::kSize)) {
    if (input_.unread().empty() && !first) return false;
    fail_as_cut_short();
  }
  const EventHeader header = EventHeader::read(input_.unread().data());
  if (first && header.type == EventType::kStartBeforeMysql5) {
    throw Error("{} was written by MySQL 4 or older, whose binlog holds no rows. Use mysqlbinlog.",
                file_.name());
  }
  if (first && header.type != EventType::kFormatDescription)
    throw DecodeError("the file has no format description");
  if (starts_encryption(header)) throw Error("{} {}.", file_.name(), kEncrypted);
  if (header.size > kMaxEventBytes) {
    throw DecodeError("an event claims {} bytes, and the limit is {}", header.size, kMaxEventBytes);
  }
  const bool beyond_file =
      header.size > input_.unread().size() && next_.offset + header.size > file_.size().value_or(UINT64_MAX);
  if (beyond_file || !fill(header.size)) fail_as_cut_short();
  Event event = checker_.check(input_.take(header.size));
  if (first) require_readable_version(file_.name(), event);
  event.offset = next_.offset;
  event.end_offset = next_.offset += header.size;
  batch.add(next_.file, event);
  return true;
}

void BinlogFile::fail_as_cut_short() const {
  throw Error(
      "{} is cut short inside the event at offset {}: its server was still writing it or crashed, or this is "
      "part of a copy. Give a whole copy, or dump the later files on their own.",
      file_.name(), next_.offset);
}

bool BinlogFile::fill(std::size_t count) {
  return input_.fill(count, EventBatch::kFullBytes,
                     [this](char* into, std::size_t most) { return file_.read(into, most); });
}

}  // namespace rowcast
