/* Reading Kubernetes' descriptions of pods, and the tickets that guard their addresses. */
#include "lib/ticket.h"
#include "runtime/kubernetes/pod.h"
#include "unit.h"

#define RUNNING                                                                                              \
    "'podIP':'10.0.0.2','containerStatuses':[{'name':'main','state':{'running':{}},'resources':{'limits':{'" \
    "cpu':'1500m','memory':'1Gi'}}}]"
#define READY(pod, containers)                                                                               \
    "'conditions':[{'type':'Ready','status':'" pod "'},{'type':'ContainersReady','status':'" containers "'}" \
    "]"

static cJSON *describe(const char *metadata, const char *status)
{
    g_autofree char *text =
        g_strdup_printf("{'metadata':{'name':'p','uid':'u'%s},'status':{%s}}", metadata, status);

    return cJSON_Parse(g_strdelimit(text, "'", '"'));
}

static Pod *parse(const char *metadata, const char *status)
{
    g_autoptr(cJSON) json = describe(metadata, status);

    return pod_parse(json);
}

static void quantities(void **state)
{
    static const struct {
        const char *text;
        double value;
    } CASES[] = {{"300Mi", 314572800}, {"1.5Gi", 1610612736}, {"250m", 0.25}, {"2", 2}, {"1e3", 1000},
                 {"2k", 2000},         {"1G", 1e9},           {"1KB", 0},     {"", 0},  {NULL, 0}};

    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_true(G_APPROX_VALUE(quantity_parse(CASES[i].text), CASES[i].value, 1e-6));
}

static void only_a_silent_node_makes_a_pod_lost(void **state)
{
    g_autoptr(Pod) up = parse("", RUNNING "," READY("True", "True"));
    g_autoptr(Pod) lost = parse("", RUNNING "," READY("False", "True"));
    g_autoptr(Pod) kubelet_restarted = parse("", RUNNING "," READY("False", "False"));
    g_autoptr(Pod) deleted = parse(",'deletionTimestamp':'now'", RUNNING);

    assert_true(pod_is_up(up) && up->millicores == 1500 && up->memory_bytes == 1 << 30);
    assert_true(lost->lost && !pod_is_up(lost));
    assert_true(pod_is_up(kubelet_restarted));
    assert_true(deleted->displaced && !pod_is_up(deleted));
}

static void failures_keep_their_cause(void **state)
{
    g_autoptr(Pod) init = parse(
        "", "'initContainerStatuses':[{'state':{'terminated':{'exitCode':1,'message':'disk full\\n'}}}],"
            "'containerStatuses':[{'name':'main','state':{'waiting':{'reason':'PodInitializing'}}}]");
    g_autoptr(Pod) pulling =
        parse("", "'containerStatuses':[{'name':'main','state':{'waiting':{'reason':'ErrImagePull'}}}]");
    g_autoptr(Pod) sidecar = parse("", "'containerStatuses':[{'name':'mesh','state':{'running':{}}}]");

    assert_int_equal(init->phase, POD_FAILED);
    assert_string_equal(init->message, "disk full");
    assert_false(pulling->hopeless);
    assert_int_equal(sidecar->phase, POD_PENDING);
}

static void a_pod_is_up_from_the_end_of_its_init_container(void **state)
{
#define PENDING(initialized, reason)                                                                         \
    "'podIP':'10.0.0.2','initContainerStatuses':[{}],'conditions':[{'type':'Initialized','status':"          \
    "'" initialized "'}],'containerStatuses':[{'name':'main','state':{'waiting':{'reason':'" reason "'}}}]"
    g_autoptr(Pod) copying = parse("", PENDING("False", "PodInitializing"));
    g_autoptr(Pod) starting = parse("", PENDING("True", "PodInitializing"));
    g_autoptr(Pod) no_image = parse("", PENDING("True", "ImagePullBackOff"));

    assert_true(pod_is_up(starting));
    assert_false(pod_is_up(copying) || pod_is_up(no_image));
}

static void mutated_descriptions_are_safe(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(12);

    for (int round = 0; round < 2000; round++) {
        g_autoptr(cJSON) json = describe("", RUNNING "," READY("True", "True"));
        cJSON *parent = json;
        cJSON *item = NULL;

        while ((item = cJSON_GetArrayItem(parent, g_rand_int_range(random, 0, cJSON_GetArraySize(parent)))) &&
               item->child && g_rand_int_range(random, 0, 4))
            parent = item;
        if (item && item->string)
            cJSON_ReplaceItemInObject(parent, item->string,
                                      g_rand_boolean(random) ? cJSON_CreateNumber(1) : cJSON_CreateArray());

        g_autoptr(Pod) pod = pod_parse(json);
        assert_true(!pod || (pod->name && pod->uid && (!pod_is_up(pod) || pod->address)));
    }
}

static void a_ticket_is_for_one_guest_at_one_address(void **state)
{
    g_autofree char *ticket = ticket_for_tunnel("token", "10.0.0.2");
    g_autofree char *elsewhere = ticket_for_tunnel("token", "10.0.0.3");
    g_autofree char *anothers = ticket_for_tunnel("other", "10.0.0.2");
    g_autofree char *proof = ticket_proof("token", "10.0.0.2");

    assert_string_not_equal(ticket, elsewhere);
    assert_string_not_equal(ticket, anothers);
    assert_string_not_equal(ticket, proof);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantities),
        cmocka_unit_test(only_a_silent_node_makes_a_pod_lost),
        cmocka_unit_test(failures_keep_their_cause),
        cmocka_unit_test(a_pod_is_up_from_the_end_of_its_init_container),
        cmocka_unit_test(mutated_descriptions_are_safe),
        cmocka_unit_test(a_ticket_is_for_one_guest_at_one_address),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
