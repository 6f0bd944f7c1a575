#include "lib/tar.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/log.h"

struct tar_writer {
    struct archive *archive;
    struct writer *output;
    bool failed;
};

static la_ssize_t write_block(struct archive *archive, void *output, const void *bytes, size_t size)
{
    (void)archive;
    writer_write(output, bytes, size);
    return (la_ssize_t)size;
}

static void check(struct tar_writer *tar, la_ssize_t result)
{
    if (result >= ARCHIVE_WARN || tar->failed)
        return;
    log_error("cannot write a tar archive: %s", archive_error_string(tar->archive));
    tar->failed = true;
}

struct tar_writer *tar_writer_new(struct writer *output)
{
    struct tar_writer *tar = xcalloc(1, sizeof(*tar));
    tar->output = output;
    tar->archive = archive_write_new();
    if (!tar->archive)
        out_of_memory();
    /* GNU's format keeps long names as bytes, where pax would convert their character set. */
    check(tar, archive_write_set_format_gnutar(tar->archive));
    check(tar, archive_write_open(tar->archive, output, NULL, write_block, NULL));
    return tar;
}

static void add_header(struct tar_writer *tar, const char *name, const struct stat *facts,
                       const char *target)
{
    struct archive_entry *entry = archive_entry_new();
    if (!entry)
        out_of_memory();
    archive_entry_copy_pathname(entry, name);
    archive_entry_set_mode(entry, facts->st_mode);
    archive_entry_set_size(entry, facts->st_size);
    archive_entry_set_mtime(entry, facts->st_mtime, 0);
    if (target)
        archive_entry_copy_symlink(entry, target);
    check(tar, archive_write_header(tar->archive, entry));
    archive_entry_free(entry);
}

bool tar_add_file(struct tar_writer *tar, const char *name, const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat facts;
    if (fd < 0 || fstat(fd, &facts) != 0) {
        log_error("cannot archive %s: %m", path);
        return false;
    }
    if (!S_ISREG(facts.st_mode)) {
        log_error("cannot archive %s: not a plain file", path);
        return false;
    }
    facts.st_mode = S_IFREG | (facts.st_mode & S_IXUSR ? 0755 : 0644);
    add_header(tar, name, &facts, NULL);

    char block[1 << 16];
    for (off_t left = facts.st_size; left > 0 && !tar->failed;) {
        ssize_t got = read(fd, block, sizeof(block));
        if (got <= 0) {
            log_error("cannot archive %s: %s", path, got ? "read error" : "it shrank meanwhile");
            return false; /* libarchive pads the member to its stated size */
        }
        check(tar, archive_write_data(tar->archive, block, (size_t)got));
        left -= got;
    }
    return true;
}

void tar_add_bytes(struct tar_writer *tar, const char *name, const void *bytes, size_t length)
{
    struct stat facts = {.st_mode = S_IFREG | 0644, .st_size = (off_t)length};
    facts.st_mtime = time(NULL);
    add_header(tar, name, &facts, NULL);
    if (length)
        check(tar, archive_write_data(tar->archive, bytes, length));
}

void tar_add_symlink(struct tar_writer *tar, const char *name, const char *target)
{
    struct stat facts = {.st_mode = S_IFLNK | 0777};
    facts.st_mtime = time(NULL);
    add_header(tar, name, &facts, target);
}

enum status tar_writer_finish(struct tar_writer *tar)
{
    check(tar, archive_write_close(tar->archive));
    bool failed = tar->failed || writer_failed(tar->output);
    archive_write_free(tar->archive);
    free(tar);
    return failed ? STATUS_FAILED : STATUS_OK;
}
