// ROS 2's .db3: an SQLite database with a table of topics and a table of messages.

#include <sqlite3.h>

#include <mutex>

#include "marvio/config/input_error.h"
#include "marvio/tools/recordings/bag/byte_reader.h"
#include "marvio/tools/recordings/bag/containers.h"

namespace marvio {
namespace {

template <class Handle, auto close>
using SqliteHandle = std::unique_ptr<Handle, decltype([](Handle* handle) { close(handle); })>;

// An immutable database is read without locks or files beside it, so also from a folder that is
// read-only. But after a crash the last messages may be in a write-ahead log, which that ignores.
std::string SqliteUri(const std::filesystem::path& file) {
  std::string uri = "file://";
  for (const char c : std::filesystem::absolute(file).string()) {
    uri += std::string_view("%?#").contains(c) ? fmt::format("%{:02X}", +c) : std::string(1, c);
  }
  std::error_code error;
  const bool has_log = std::filesystem::file_size(file.string() + "-wal", error) > 0 && !error;
  return uri + (has_log ? "" : "?immutable=1");
}

// SQLite takes the missing part of a page for zeros, which would pass for a message's values.
void RefuseShortReads(sqlite3* database) {
  sqlite3_file* file = nullptr;
  sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
  static const sqlite3_io_methods* const usual = file->pMethods;
  static const sqlite3_io_methods strict = [] {
    sqlite3_io_methods methods = *usual;
    methods.xRead = [](sqlite3_file* from, void* bytes, int count, sqlite3_int64 offset) {
      const int status = usual->xRead(from, bytes, count, offset);
      return status == SQLITE_IOERR_SHORT_READ ? SQLITE_CORRUPT : status;
    };
    return methods;
  }();
  if (file->pMethods == usual) file->pMethods = &strict;
}

std::string SqliteText(sqlite3_stmt* row, int column) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(row, column));
  return text != nullptr ? text : "";
}

class SqliteBag : public BagFile {
 public:
  explicit SqliteBag(const std::filesystem::path& file) {
    constexpr int kFlags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    const int status =
        sqlite3_open_v2(SqliteUri(file).c_str(), std::out_ptr(database_), kFlags, nullptr);
    if (status != SQLITE_OK) throw InputError("{}: {}", file.string(), sqlite3_errstr(status));
    // Without this, SQLite refuses all of a file that is shorter than its header says.
    sqlite3_db_config(database_.get(), SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, nullptr);
    sqlite3_db_config(database_.get(), SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    RefuseShortReads(database_.get());
  }

  void Scan(BagVisitor& visitor) const override {
    ForEachRow("SELECT id, name, type, serialization_format FROM topics", [&](sqlite3_stmt* row) {
      visitor.OnChannel(sqlite3_column_int(row, 0), {SqliteText(row, 1), SqliteText(row, 2),
                                                     SerializationNamed(SqliteText(row, 3))});
    });
    std::size_t count = 0;
    try {
      ForEachRow("SELECT rowid, topic_id, timestamp, length(data) FROM messages",
                 [&](sqlite3_stmt* row) {
                   VisitMessage(row, visitor);
                   ++count;
                 });
    } catch (const BagDamage& damage) {
      visitor.OnEarlyEnd(fmt::format("after message {}, {}", count, damage.what()));
    }
    // A recording may have hundreds of files, and each would keep its cache of pages.
    blob_.reset();
    sqlite3_db_release_memory(database_.get());
  }

  [[nodiscard]] std::string Read(ByteRange range) const override {
    if (range.size > kMaxChunkSize) throw BagDamage("a message is over the limit of 512 MiB");
    const std::scoped_lock lock(mutex_);
    // Moving a handle to another row is far cheaper than opening one, but fails after any error.
    if (!blob_ || sqlite3_blob_reopen(blob_.get(), range.offset) != SQLITE_OK) {
      Check(sqlite3_blob_open(database_.get(), "main", "messages", "data", range.offset, 0,
                              std::out_ptr(blob_)));
    }
    std::string bytes;
    int status = SQLITE_OK;
    bytes.resize_and_overwrite(range.size, [&](char* data, std::size_t) {
      status = sqlite3_blob_read(blob_.get(), data, range.size, 0);
      return status == SQLITE_OK ? range.size : 0;
    });
    Check(status);
    return bytes;
  }

 private:
  void Check(int status) const {
    if (status != SQLITE_OK && status != SQLITE_DONE) {
      throw BagDamage(fmt::format("SQLite says: {}", sqlite3_errmsg(database_.get())));
    }
  }

  template <class Visit>
  void ForEachRow(const char* query, Visit visit) const {
    SqliteHandle<sqlite3_stmt, sqlite3_finalize> rows;
    int status = sqlite3_prepare_v2(database_.get(), query, -1, std::out_ptr(rows), nullptr);
    Check(status);
    while ((status = sqlite3_step(rows.get())) == SQLITE_ROW) visit(rows.get());
    Check(status);
  }

  void VisitMessage(sqlite3_stmt* row, BagVisitor& visitor) const {
    const ByteRange bytes{static_cast<std::uint64_t>(sqlite3_column_int64(row, 0)),
                          static_cast<std::uint64_t>(sqlite3_column_int64(row, 3))};
    std::string head;
    visitor.OnMessage(sqlite3_column_int(row, 1), sqlite3_column_int64(row, 2), {{}, bytes},
                      [&](std::size_t count) -> std::string_view {
                        head = Read({bytes.offset, std::min<std::uint64_t>(count, bytes.size)});
                        return head;
                      });
  }

  SqliteHandle<sqlite3, sqlite3_close> database_;
  mutable SqliteHandle<sqlite3_blob, sqlite3_blob_close> blob_;
  mutable std::mutex mutex_;
};

}  // namespace

std::unique_ptr<BagFile> OpenSqliteBag(const std::filesystem::path& file) {
  return std::make_unique<SqliteBag>(file);
}

}  // namespace marvio
