/* A backup is a pax archive, compressed with zstd:
 *
 *   sandboxd-backup   the number of this format
 *   settings.env      the settings file, if there was one
 *   data/...          the data directory, less the volumes and what each start makes anew
 *   volumes/NAME/...  each volume
 *   checksum          SHA-256 over every name, owner, mode and content before it
 *
 * A folder's entry follows those of its content. A file with the same content as an earlier one is a hard
 * link to it with the attribute COPY_MARK, and is restored as a copy that shares its blocks. */
#pragma once

#include "lib/error.h"

#include <archive.h>
#include <archive_entry.h>
#include <openssl/evp.h>

#define FORMAT_ENTRY "sandboxd-backup"
#define FORMAT_NUMBER "1\n"
#define SETTINGS_ENTRY "settings.env"
#define DATA_FOLDER "data"
#define VOLUMES_FOLDER "volumes"
#define CHECKSUM_ENTRY "checksum"
#define COPY_MARK "sandboxd.copy"

#define DATABASE_PATH "db/sandboxd.db"
#define KEY_PATH "secrets.key"

typedef struct archive Archive;
typedef struct archive_entry Entry;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Entry, archive_entry_free)

/* GLib's own SHA-256 is several times slower. */
typedef EVP_MD_CTX Digest;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Digest, EVP_MD_CTX_free)

Digest *digest_new(void);
void digest_add_header(Digest *digest, Entry *entry);
/* As base64; the digest is then used up. */
char *digest_finish(Digest *digest);
