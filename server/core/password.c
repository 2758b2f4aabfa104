#include "core/password.h"

#include "core/tenant.h"
#include "lib/limiter.h"
#include "lib/work.h"

#include <sodium.h>

#define MIN_PASSWORD_CHARACTERS 8
#define MAX_WAITING 32

typedef struct {
    char *password;
    char hash[crypto_pwhash_STRBYTES];
    HashedFn *done;
    void *data;
} Job;

static int waiting;

bool password_read_new(const cJSON *fields, const char *key, bool required, const char **out, GError **error)
{
    if (!(required ? json_require_string : json_read_string)(fields, key, MAX_PASSWORD_BYTES, out, error))
        return false;
    return !*out || g_utf8_strlen(*out, -1) >= MIN_PASSWORD_CHARACTERS ||
           FAIL(error, ERROR_INVALID, "'%s' must have at least %d characters", key, MIN_PASSWORD_CHARACTERS);
}

bool password_has_room(GError **error)
{
    return waiting < MAX_WAITING || FAIL(error, ERROR_UNAVAILABLE, "too many passwords are being checked");
}

bool password_admit(const char *tenant, GError **error)
{
    static const Rate RATE = {.interval_s = 1, .burst = MAX_WAITING / 2.0};
    static Limiter limiter;

    if (limiter_wait(&limiter, tenant, RATE, monotonic_s()) > 0 && !str_equal(tenant, OPERATOR_TENANT))
        return FAIL(error, ERROR_RATE_LIMITED, "a tenant may set one password a second");
    limiter_spend(&limiter, tenant, RATE, monotonic_s(), 1);
    return password_has_room(error);
}

static Job *job_new(const char *password)
{
    Job *job = g_new0(Job, 1);

    /* Keyboards differ in how they compose an accented letter. */
    job->password = g_utf8_normalize(password, -1, G_NORMALIZE_NFC);
    waiting++;
    return job;
}

static void job_free(void *data)
{
    Job *job = data;

    waiting--;
    sodium_memzero(job->password, strlen(job->password));
    g_free(job->password);
    g_free(job);
}

static bool run_hash(void *data, GError **error)
{
    Job *job = data;

    return crypto_pwhash_str_alg(job->hash, job->password, strlen(job->password),
                                 crypto_pwhash_OPSLIMIT_INTERACTIVE, crypto_pwhash_MEMLIMIT_INTERACTIVE,
                                 crypto_pwhash_ALG_ARGON2ID13) == 0 ||
           FAIL(error, ERROR_UNAVAILABLE, "there is too little memory to hash a password");
}

static void on_hashed(void *data, const GError *error)
{
    Job *job = data;

    job->done(job->data, error ? NULL : job->hash, error);
}

Call *password_hash(const char *password, HashedFn *done, void *data)
{
    Job *job = job_new(password);

    job->done = done;
    job->data = data;
    return work_start(WORK_CPU, run_hash, job, job_free, on_hashed, job);
}

static bool run_verify(void *data, GError **error)
{
    Job *job = data;

    if (!*job->hash)
        run_hash(job, NULL);
    else if (crypto_pwhash_str_verify(job->hash, job->password, strlen(job->password)) == 0)
        return true;
    return FAIL(error, ERROR_UNAUTHORIZED, "wrong name or password");
}

Call *password_verify(const char *password, const char *hash, DoneFn *done, void *data)
{
    Job *job = job_new(password);

    g_strlcpy(job->hash, hash ? hash : "", sizeof job->hash);
    return work_start(WORK_CPU, run_verify, job, job_free, done, data);
}

static bool password_start(GError **error)
{
    return sodium_init() >= 0 || FAIL(error, ERROR_INTERNAL, "libsodium cannot be initialised");
}

const Module PASSWORD_MODULE = {.start = password_start};
