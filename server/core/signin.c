/* An attempt is charged before its check and refunded if it was right, so parallel guesses count too. */
#include "core/signin.h"

#include "core/password.h"
#include "lib/limiter.h"
#include "store/passes.h"
#include "store/users.h"

#include <math.h>

#define IPV6_NETWORK_BYTES 8

typedef enum {
    BY_PAIR, /* of address and account */
    BY_ADDRESS,
    BY_ACCOUNT,
    ANY_BY_ADDRESS, /* never refunded, as a right password costs the host as much */
    THROTTLES,
} Throttle;

static const Rate RATES[] = {
    [BY_PAIR] = {.interval_s = 30, .burst = 10},
    [BY_ADDRESS] = {.interval_s = 5, .burst = 50},
    [BY_ACCOUNT] = {.interval_s = 15, .burst = 30},
    [ANY_BY_ADDRESS] = {.interval_s = 0.5, .burst = 100},
};

static Limiter limiters[THROTTLES];

typedef struct {
    Call call;
    char *keys[THROTTLES]; /* NULL where a throttle does not apply */
    cJSON *user;
    Call *check;
    SignedInFn *done;
    void *data;
} SignIn;

static void signin_free(Call *call)
{
    SignIn *signin = (SignIn *)call;

    g_clear_pointer(&signin->check, call_cancel);
    for (int i = 0; i < THROTTLES; i++)
        g_free(signin->keys[i]);
    cJSON_Delete(signin->user);
    g_free(signin);
}

static void spend(const SignIn *signin, int uses)
{
    for (int i = 0; i < THROTTLES; i++)
        if (signin->keys[i] && (uses > 0 || i != ANY_BY_ADDRESS))
            limiter_spend(&limiters[i], signin->keys[i], RATES[i], monotonic_s(), uses);
}

/* The user may have been changed or deleted while the password was being checked. */
static bool confirm(SignIn *signin, GError **error)
{
    g_autoptr(cJSON) before = signin->user;
    const char *tenant = json_string(before, "tenant_id");

    signin->user = store_find_user(tenant, json_string(before, "id"), NULL);
    if (!str_equal(json_string(signin->user, "password_hash"), json_string(before, "password_hash")))
        return FAIL(error, ERROR_UNAUTHORIZED, "wrong name or password");
    spend(signin, -1);
    return tenant_require_active(tenant, error);
}

static void on_checked(void *data, const GError *error)
{
    g_autoptr(GError) refusal = NULL;
    SignIn *signin = data;

    signin->check = NULL;
    if (!error)
        confirm(signin, &refusal);
    signin->done(signin->data, signin->user, error ? error : refusal);
    signin_free(&signin->call);
}

/* One IPv6 customer has a whole /64. */
static char *network_of(const char *ip)
{
    char text[INET6_ADDRSTRLEN];
    Address address;

    if (!address_from_ip(ip, 0, &address) || address.any.sa_family != AF_INET6 ||
        IN6_IS_ADDR_V4MAPPED(&address.v6.sin6_addr))
        return g_strdup(ip);
    memset(address.v6.sin6_addr.s6_addr + IPV6_NETWORK_BYTES, 0, IPV6_NETWORK_BYTES);
    return g_strdup(address_ip(&address, text));
}

/* Others' guesses must not lock a user out of an address where they have logged in. */
static bool has_login_from(const cJSON *user, const char *ip)
{
    g_autoptr(cJSON) logins =
        user ? store_list_passes(json_string(user, "tenant_id"), "login", json_string(user, "id"), NULL)
             : NULL;
    const cJSON *login = NULL;

    cJSON_ArrayForEach (login, logins)
        if (str_equal(json_string(login, "client_ip"), ip))
            return true;
    return false;
}

static bool admit(SignIn *signin, const Attempt *attempt, int *retry_after_s, GError **error)
{
    g_autofree char *username = g_ascii_strdown(attempt->username, -1);
    g_autofree char *account = g_strconcat(attempt->tenant, "/", username, NULL);
    double wait_s = 0;

    signin->keys[BY_ADDRESS] = network_of(attempt->client_ip);
    signin->keys[ANY_BY_ADDRESS] = g_strdup(signin->keys[BY_ADDRESS]);
    signin->keys[BY_PAIR] = g_strconcat(signin->keys[BY_ADDRESS], "/", account, NULL);
    if (!has_login_from(signin->user, attempt->client_ip))
        signin->keys[BY_ACCOUNT] = g_steal_pointer(&account);
    for (int i = 0; i < THROTTLES; i++)
        if (signin->keys[i])
            wait_s = fmax(wait_s, limiter_wait(&limiters[i], signin->keys[i], RATES[i], monotonic_s()));
    if (wait_s <= 0)
        return password_has_room(error);
    *retry_after_s = (int)ceil(wait_s);
    return FAIL(error, ERROR_RATE_LIMITED, "too many attempts; try again in %d s", *retry_after_s);
}

Call *signin_start(const Attempt *attempt, SignedInFn *done, void *data, int *retry_after_s, GError **error)
{
    SignIn *signin = g_new(SignIn, 1);

    *signin = (SignIn){.call.cancel = signin_free,
                       .user = store_find_user_named(attempt->tenant, attempt->username, NULL),
                       .done = done,
                       .data = data};
    if (!admit(signin, attempt, retry_after_s, error)) {
        signin_free(&signin->call);
        return NULL;
    }
    spend(signin, 1);
    signin->check =
        password_verify(attempt->password, json_string(signin->user, "password_hash"), on_checked, signin);
    return &signin->call;
}
