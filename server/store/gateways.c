#include "store/gateways.h"

#include "store/sql.h"

bool store_note_report(const char *instance, int64_t seq, bool *is_new, GError **error)
{
    if (!sql_run(error,
                 "INSERT INTO gateways VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET seq = ?2, updated_at = "
                 "?3 WHERE seq < ?2",
                 SQL_TEXT(instance), SQL_INT(seq), SQL_INT(now_ms())))
        return false;
    *is_new = sql_changes() > 0;
    return true;
}

bool store_forget_gateways(int64_t silent_since_ms, GError **error)
{
    return sql_run(error, "DELETE FROM gateways WHERE updated_at < ?", SQL_INT(silent_since_ms));
}
