#include "backup/format.h"

Digest *digest_new(void)
{
    Digest *digest = EVP_MD_CTX_new();

    if (!digest || !EVP_DigestInit(digest, EVP_sha256()))
        g_error("SHA-256 is not available");
    return digest;
}

void digest_add_header(Digest *digest, Entry *entry)
{
    g_autofree char *name = g_strdup(archive_entry_pathname(entry) ?: "");

    /* The archive gives a folder's name a final slash. */
    if (g_str_has_suffix(name, "/"))
        name[strlen(name) - 1] = '\0';

    g_autofree char *text =
        g_strdup_printf("%s\n%s\n%o %u %u\n", name, archive_entry_hardlink(entry) ?: archive_entry_symlink(entry) ?: "",
                        archive_entry_perm(entry), (unsigned)archive_entry_uid(entry), (unsigned)archive_entry_gid(entry));
    EVP_DigestUpdate(digest, text, strlen(text));
}

char *digest_finish(Digest *digest)
{
    uint8_t bytes[EVP_MAX_MD_SIZE];
    unsigned length = 0;

    EVP_DigestFinal(digest, bytes, &length);
    return g_base64_encode(bytes, length);
}
