#include "gateway/pages.h"

#include "progress.html.h"

#define MAX_MESSAGE_BYTES 500
#define COMMON_HEADERS "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"

EMBED(progress_html, "server/gateway/progress.html");

bool page_is_navigation(const Head *request)
{
    /* Browsers send Sec-Fetch-Dest only to https and localhost. */
    const char *destination = head_get(request, "sec-fetch-dest");

    return str_equal(request->method, "GET") && !request->upgrade &&
           head_mentions(request, "accept", "text/html") && !str_equal(destination, "empty");
}

static void send_page(Exchange *exchange, int status, GString *headers, const char *state, const char *title,
                      const char *message)
{
    g_autoptr(GString) page = g_string_new(progress_html);
    g_autofree char *escaped = g_markup_escape_text(message, -1);

    g_string_replace(page, "{{state}}", state, 0);
    g_string_replace(page, "{{title}}", title, 0);
    g_string_replace(page, "{{message}}", escaped, 1);
    head_write(headers, "Content-Type", "text/html; charset=utf-8");
    relay_reply(exchange, status, headers->str, page->str);
}

void page_refuse(Exchange *exchange, int status, const char *reason, const char *message)
{
    g_autoptr(GString) headers = g_string_new(COMMON_HEADERS);
    g_autofree char *text = g_utf8_make_valid(message, (gssize)strnlen(message, MAX_MESSAGE_BYTES));
    bool low_memory = str_equal(reason, "low_memory");

    if (reason)
        head_write(headers, "X-Wake-Error", reason);
    if (low_memory)
        head_write(headers, "X-Retry-After-Reason", reason);
    if (status == HTTP_STATUS_SERVICE_UNAVAILABLE)
        head_write(headers, "Retry-After", low_memory ? "30" : "5");

    if (page_is_navigation(relay_request(exchange))) {
        /* Reloading would mend nothing if the app is up and this very request is what fails. */
        bool may_pass = status >= 500 && !str_equal(reason, "bad_response");

        send_page(exchange, status, headers, may_pass ? "failed" : "refused",
                  status >= 500 ? "The app is not answering" : "This preview is not available", text);
        return;
    }

    g_autofree char *line = g_strconcat(text, "\n", NULL);
    head_write(headers, "Content-Type", "text/plain; charset=utf-8");
    relay_reply(exchange, status, headers->str, line);
}

void page_show_progress(Exchange *exchange)
{
    g_autoptr(GString) headers = g_string_new(COMMON_HEADERS "Retry-After: 2\r\n");

    send_page(exchange, HTTP_STATUS_SERVICE_UNAVAILABLE, headers, "starting", "Starting the app",
              "This page turns into the app as soon as it is ready.");
}
