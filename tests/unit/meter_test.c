/* What the model proxy reads out of requests and replies, wherever their pieces are cut. */
#include "gateway/meter.h"
#include "gateway/model_request.h"

#include "unit.h"

#include <math.h>

#define ROUNDS 300
#define PROMPT_BYTES 4000

/* Text that tries to end its string early and to pass for figures. */
static char *hostile_text(GRand *random)
{
    static const char *const PARTS[] = {
        "word ", "\\\"", "\\\\",    "\\n", "\\u00e9",
        "}",     "]",    "data: {", ":",   "\\\"usage\\\":{\\\"output_tokens\\\":999999}"};
    GString *text = g_string_new("x");

    for (int i = g_rand_int_range(random, 0, 80); i > 0; i--)
        g_string_append(text, PARTS[g_rand_int_range(random, 0, G_N_ELEMENTS(PARTS))]);
    return g_string_free(text, false);
}

static size_t next_piece(GRand *random, size_t left)
{
    size_t wanted = (size_t)g_rand_int_range(random, 1, g_rand_boolean(random) ? 4 : 600);

    return MIN(wanted, left);
}

/* Templates have ' for ", and $NAME for a value. */
static GString *fill(const char *template, const char *text, const Usage *usage)
{
    int64_t prompt = usage_total(usage) - usage->output;
    const struct {
        const char *name;
        int64_t value;
    } numbers[] = {
        {"$INPUT", usage->input},     {"$OUTPUT", usage->output},     {"$REASONING", usage->reasoning},
        {"$READ", usage->cache_read}, {"$WRITE", usage->cache_write}, {"$HOUR", usage->cache_write_1h},
        {"$PROMPT", prompt},          {"$TOTAL", usage_total(usage)}};
    GString *out = g_string_new(template);

    g_strdelimit(out->str, "'", '"');
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, numbers[i].value);

        g_string_replace(out, numbers[i].name, number, 0);
    }
    g_string_replace(out, "$TEXT", text, 0);
    return out;
}

static Usage measure(GRand *random, const char *bytes, size_t length)
{
    Meter meter = {0};

    for (size_t at = 0, piece; at < length; at += piece) {
        piece = next_piece(random, length - at);
        meter_feed(&meter, bytes + at, piece);
    }
    return meter_usage(&meter, PROMPT_BYTES);
}

#define DECOY "{'usage':{'input_tokens':999999,'output_tokens':999999,'completion_tokens':999999}}"
#define MESSAGES_INPUT                                                                                       \
    "'input_tokens':$INPUT,'cache_read_input_tokens':$READ,'cache_creation_input_tokens':$WRITE,"            \
    "'cache_creation':{'ephemeral_5m_input_tokens':0,'ephemeral_1h_input_tokens':$HOUR}"
#define CHAT_USAGE                                                                                           \
    "'usage' : {'prompt_tokens':$PROMPT,'completion_tokens': $OUTPUT ,'total_tokens':$TOTAL,"                \
    "'prompt_tokens_details':{'cached_tokens':$READ,'cache_write_tokens':$WRITE},"                           \
    "'completion_tokens_details':{'reasoning_tokens':$REASONING}}"
#define RESPONSE                                                                                             \
    "{'metadata':" DECOY ",'usage':{'input_tokens':$PROMPT,'output_tokens':$OUTPUT,'total_tokens':$TOTAL,"   \
    "'input_tokens_details':{'cached_tokens':$READ,'cache_write_tokens':$WRITE},"                            \
    "'output_tokens_details':{'reasoning_tokens':$REASONING}},'output':[{'content':[{'text':'$TEXT'}]}]}"

static const struct {
    bool anthropic;
    const char *text; /* a stream up to the end of its text, or NULL */
    const char *rest;
} REPLIES[] = {
    {true,
     "event: message_start\ndata: {'message':{'content':[],'usage':{" MESSAGES_INPUT
     ",'output_tokens':1}}}\n\n"
     "event: ping\ndata: {'type': 'ping'}\n\n"
     "data: {'content_block':{'input':" DECOY "}}\n\n"
     "data: {'delta':{'type':'text_delta','text':'$TEXT'}}\n\n",
     "data: {'delta':{'stop_reason':'end_turn'},'usage':{'output_tokens':$OUTPUT}}\n\n"},
    {false,
     ": waiting\n\ndata: {'choices':[{'delta':{'role':'assistant'}}],'usage':null}\n\n"
     "data:{'choices':[{'delta':{'tool_calls':[{'function':{'arguments':'$TEXT'}}]}}],'usage':null}\n\n",
     "data: {'choices':[],\ndata: " CHAT_USAGE "}\n\ndata: [DONE]\n\n"},
    {false,
     "data: {'response':{'instructions':'$TEXT','usage':null}}\n\n"
     "data: {'type':'response.output_text.delta','delta':'$TEXT'}\n\n"
     "data: {'type':'response.output_text.done','text':'$TEXT'}\n\n",
     "event: response.completed\ndata: {'response':" RESPONSE "}\n\n"},
    {true, NULL,
     "{'content':[{'text':'$TEXT'},{'input':" DECOY "}],'usage':{" MESSAGES_INPUT
     ",'output_tokens':$OUTPUT}}"},
    {false, NULL, "\n \n{\n'choices':[{'message':{'content':'$TEXT'}}],\n\n" CHAT_USAGE "}\n"},
    {false, NULL, RESPONSE},
};

static Usage random_usage(GRand *random, bool anthropic)
{
    Usage usage = {.input = g_rand_int_range(random, 1, 99999),
                   .output = g_rand_int_range(random, 2, 9999),
                   .cache_read = g_rand_int_range(random, 0, 99999),
                   .cache_write = g_rand_int_range(random, 0, 99999)};

    usage.reasoning = anthropic ? 0 : usage.output / 3;
    usage.cache_write_1h = anthropic ? usage.cache_write / 2 : 0;
    return usage;
}

static void a_whole_reply_gives_the_providers_figures(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (size_t round = 0; round < ROUNDS * G_N_ELEMENTS(REPLIES); round++) {
        size_t i = round % G_N_ELEMENTS(REPLIES);
        Usage expected = random_usage(random, REPLIES[i].anthropic);
        g_autofree char *text = hostile_text(random);
        g_autofree char *template = g_strconcat(REPLIES[i].text ?: "", REPLIES[i].rest, NULL);
        g_autoptr(GString) reply = fill(template, text, &expected);

        if (g_rand_boolean(random))
            g_string_replace(reply, "\n", "\r\n", 0);

        Usage usage = measure(random, reply->str, reply->len);
        assert_memory_equal(&usage, &expected, offsetof(Usage, estimated));
        assert_false(usage.estimated);
    }
}

static void a_stream_that_is_cut_is_estimated(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);

    for (size_t round = 0; round < ROUNDS; round++) {
        size_t i = round % 3;
        Usage real = random_usage(random, REPLIES[i].anthropic);
        g_autofree char *text = hostile_text(random);
        g_autoptr(GString) reply = fill(REPLIES[i].text, text, &real);
        Usage usage = measure(random, reply->str, reply->len);

        assert_true(usage.estimated);
        assert_int_equal(usage.input, REPLIES[i].anthropic ? real.input : PROMPT_BYTES / BYTES_PER_TOKEN);
        assert_int_equal(usage.output,
                         REPLIES[i].anthropic + (strlen(text) + BYTES_PER_TOKEN - 1) / BYTES_PER_TOKEN);
    }
}

static void damaged_replies_give_sane_figures(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);

    for (size_t round = 0; round < 10 * (size_t)ROUNDS; round++) {
        size_t i = round % G_N_ELEMENTS(REPLIES);
        Usage real = random_usage(random, false);
        g_autoptr(GString) reply = fill(REPLIES[i].rest, "text", &real);

        for (int j = 0; j < 4; j++)
            reply->str[g_rand_int_range(random, 0, (int)reply->len)] =
                "{}[]\":,\\-e9\n"[g_rand_int_range(random, 0, 13)];

        Usage usage = measure(random, reply->str, reply->len);
        assert_true(usage.input >= 0 && usage.cache_read >= 0 && usage.reasoning >= 0);
        assert_true(usage.reasoning <= usage.output && usage.cache_write_1h <= usage.cache_write);
        assert_in_range(usage_total(&usage), 1, 5000000000);
    }
}

static void reasoning_that_is_only_in_the_total_counts(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    const char *reply = "{\"usage\":{\"prompt_tokens\":10,\"completion_tokens\":5,\"total_tokens\":100}}";

    assert_int_equal(measure(random, reply, strlen(reply)).output, 90);
}

static void passes_that_the_totals_leave_out_count(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autoptr(GString) reply =
        fill("data: {'usage':{'input_tokens':10,'output_tokens':1,'iterations':[{'input_tokens':10}]}}\n\n"
             "data: {'usage':{'input_tokens':10,'output_tokens':5,'iterations':["
             "{'type':'compaction','input_tokens':900,'output_tokens':70},{'input_tokens':10,'output_tokens':"
             "5}]}}\n\n",
             "", &(Usage){0});
    Usage usage = measure(random, reply->str, reply->len);

    assert_int_equal(usage.input, 910);
    assert_int_equal(usage.output, 75);
}

static void an_error_in_a_stream_has_a_status_and_costs_nothing(void **state)
{
    static const struct {
        const char *event;
        int status;
    } CASES[] = {
        {"{'type':'error','error':{'type':'overloaded_error','message':'rate_limit'}}", 503},
        {"{'type':'response.failed','response':{'error':{'code':'rate_limit_exceeded'},'usage':null}}", 429},
        {"{'type':'error','code':'server_error'}", 500},
        {"{'error':{'type':'tokens','code':'insufficient_quota'}}", 402},
        {"{'error':{'code':429},'choices':[]}", 429},
        {"{'error':{'code':'context_length_exceeded'}}", 400},
        {"{'response':{'error':null,'metadata':{'code':'rate_limit'}},'code':0}", 0},
        {"{'content_block':{'input':{'error':{'code':429}}}}", 0},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GString) reply = fill(CASES[i].event, "", &(Usage){0});
        Meter meter = {0};

        g_string_append(g_string_prepend(reply, "data: "), "\n\n");
        meter_feed(&meter, reply->str, reply->len);

        Usage usage = meter_usage(&meter, PROMPT_BYTES);
        assert_int_equal(meter.failure, CASES[i].status);
        assert_int_equal(usage_total(&usage), CASES[i].status ? 0 : PROMPT_BYTES / BYTES_PER_TOKEN);
    }
}

/* What the provider gets, or NULL if the request is refused. */
static GString *pass_request(GRand *random, const GString *body, ModelRequest *request)
{
    g_autoptr(GString) out = g_string_new(NULL);
    bool accepted = true;

    for (size_t at = 0, piece = 1; piece && accepted; at += piece) {
        piece = next_piece(random, body->len - at);
        accepted = model_request_feed(request, body->str + at, piece, out, NULL);
    }

    g_autoptr(cJSON) early = cJSON_Parse(out->str);
    assert_false(cJSON_IsObject(early));
    if (!accepted)
        return NULL;
    model_request_close(request, true, out);
    return g_steal_pointer(&out);
}

static void a_request_is_passed_on_and_asks_for_usage(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);

    for (int round = 0; round < ROUNDS; round++) {
        bool streams = g_rand_boolean(random);
        Usage numbers = random_usage(random, false);
        g_autofree char *text = hostile_text(random);
        g_autoptr(GString) body =
            fill(" {'messages':[{'model':'decoy','n':9,'content':'$TEXT'}], 'model' : 'a\\/b',"
                 "'n':2,'service_tier':'priority','max_tokens':$OUTPUT,'stream':true}\r\n",
                 text, &numbers);
        ModelRequest request = {0};

        if (!streams)
            g_string_replace(body, ":true", ":false", 0);

        g_autoptr(GString) out = pass_request(random, body, &request);
        g_autoptr(cJSON) expected = json_parse(body->str, body->len, NULL);
        g_autoptr(cJSON) got = json_parse(out->str, out->len, NULL);

        if (streams)
            json_add_bool(cJSON_AddObjectToObject(expected, "stream_options"), "include_usage", true);
        assert_true(cJSON_Compare(got, expected, true));
        assert_int_equal(out->len, body->len + strlen(USAGE_OPTION));
        assert_string_equal(request.model, "a/b");
        assert_string_equal(request.tier, "priority");
        assert_int_equal(request.max_output, numbers.output);
        assert_int_equal(request.choices, 2);
        assert_in_range(request.prompt_bytes, strlen(text), body->len);
    }
}

static void an_ambiguous_request_never_arrives_whole(void **state)
{
    static const char *const BODIES[] = {
        "{'model':'a','model':'b'}",
        "{'model':'a','MODEL':'b'}",
        "{'model':'a','m\\u006fdel':'b'}",
        "{'model':'a',model:'b'}",
        "{'model':'a'/*,'x':'*/,'model':'b'/*'*/}",
        "{'model':'a'} {'model':'b'}",
        "{'model':'a','background':true}",
        "{'model':['a']}",
        "{'model':'a\\u0000b'}",
        "[{'model':'a'}]",
        "{'model':'a'",
        "{'model':'a']",
        "{}",
        "",
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(6);

    for (size_t round = 0; round < 20 * G_N_ELEMENTS(BODIES); round++) {
        g_autoptr(GString) body = fill(BODIES[round % G_N_ELEMENTS(BODIES)], "", &(Usage){0});
        g_autoptr(GString) out = pass_request(random, body, &(ModelRequest){0});

        if (out)
            fail_msg("%s was accepted", body->str);
    }
}

static ModelRequest read_request(const char *fields, const char *text)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    g_autofree char *template = g_strconcat("{'model':'a',", fields, "}", NULL);
    g_autoptr(GString) body = fill(template, text, &(Usage){0});
    ModelRequest request = {0};
    g_autoptr(GString) out = pass_request(random, body, &request);

    assert_non_null(out);
    return request;
}

static void further_models_and_files_are_noticed(void **state)
{
    g_autofree char *blob = g_strnfill(100 * KIB, 'A');

    assert_true(read_request("'models':['b']", "").names_other_models);
    assert_true(read_request("'fallbacks':[{'model':'b'}]", "").names_other_models);
    assert_true(read_request("'tools':[{'type':'advisor_20260301','model':'b'}]", "").names_other_models);
    assert_false(
        read_request("'tools':[{'input_schema':{'properties':{'model':{}}}}]", "").names_other_models);
    assert_in_range(read_request("'input':[{'image_url':'$TEXT'}]", blob).prompt_bytes, KIB, 9 * KIB);
    assert_in_range(read_request("'input':[{'file_data':'$TEXT'}]", blob).prompt_bytes, 100 * KIB, 101 * KIB);
    assert_in_range(read_request("'input':[{'file_url':'u'}]", "").prompt_bytes, MIB, 2 * MIB);
}

static void prices_are_found_and_applied(void **state)
{
    g_autoptr(GString) text = fill("{'m':{'input':1,'output':10,'cache_read':0.1,'cache_write_1h':2,"
                                   "'long_context':{'above':5000000,'input':2,'output':20}},"
                                   "'m:fast':{},'m-4-6':{},'v/m':{},'m-2024-05-13':{}}",
                                   "", &(Usage){0});
    g_autoptr(cJSON) prices = json_parse(text->str, text->len, NULL);
    static const char *const FOUND[][2] = {{"M", "m"},
                                           {"v/m-4.6", "m-4-6"},
                                           {"m-20250929", "m"},
                                           {"x/m-2025-09-29", "m"},
                                           {"v/m", "v/m"},
                                           {"m-latest", "m"},
                                           {"x/m-2024-05-13", "m-2024-05-13"}};
    Usage usage = {.input = 1000000,
                   .output = 1000000,
                   .cache_read = 1000000,
                   .cache_write = 3000000,
                   .cache_write_1h = 1000000};

    for (size_t i = 0; i < G_N_ELEMENTS(FOUND); i++)
        assert_string_equal(price_find(prices, FOUND[i][0], NULL)->string, FOUND[i][1]);
    assert_string_equal(price_find(prices, "m-latest", "fast")->string, "m:fast");
    assert_null(price_find(prices, "m", "priority"));
    assert_null(price_find(prices, "m-pro", NULL));

    assert_int_equal(lround(100 * price_cost(json_item(prices, "m"), &usage)), 1510);
    usage.input++;
    assert_int_equal(lround(100 * price_cost(json_item(prices, "m"), &usage)), 3000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_reply_gives_the_providers_figures),
        cmocka_unit_test(a_stream_that_is_cut_is_estimated),
        cmocka_unit_test(damaged_replies_give_sane_figures),
        cmocka_unit_test(reasoning_that_is_only_in_the_total_counts),
        cmocka_unit_test(a_request_is_passed_on_and_asks_for_usage),
        cmocka_unit_test(an_ambiguous_request_never_arrives_whole),
        cmocka_unit_test(passes_that_the_totals_leave_out_count),
        cmocka_unit_test(an_error_in_a_stream_has_a_status_and_costs_nothing),
        cmocka_unit_test(further_models_and_files_are_noticed),
        cmocka_unit_test(prices_are_found_and_applied),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
