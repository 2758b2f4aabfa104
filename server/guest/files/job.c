#include "guest/files/job.h"

#include "guest/config.h"

FileJob *file_job_new(Request *req, FileJobFn *run)
{
    FileJob *job = g_new(FileJob, 1);
    g_autofree char *staging = g_build_filename(config_state_dir(), "staging", NULL);

    stage_use_folder(staging);
    *job = (FileJob){.req = req, .run = run, .body = g_bytes_ref(request_body(req)), .status = 200};
    return job;
}

void file_job_free(FileJob *job)
{
    place_clear(&job->place);
    place_clear(&job->to);
    write_options_clear(&job->options);
    g_free(job->upload);
    g_free(job->sha256);
    g_bytes_unref(job->body);
    cJSON_Delete(job->reply);
    g_free(job);
}

static bool run_job(void *data, GError **error)
{
    FileJob *job = data;

    stage_sweep();
    return job->run(job, error);
}

static void on_done(void *data, const GError *error)
{
    FileJob *job = data;
    const char *etag = json_string(job->reply, "etag");

    if (error) {
        request_fail(job->req, error);
    } else if (job->reply) {
        if (etag)
            request_add_header(job->req, "ETag", "%s", etag);
        request_reply_json(job->req, job->status, g_steal_pointer(&job->reply));
    } else {
        request_reply(job->req, 204, NULL, NULL, 0);
    }
}

bool file_job_start(FileJob *job, WorkLane lane)
{
    request_hold(job->req, work_start(lane, run_job, job, (GDestroyNotify)file_job_free, on_done, job));
    return true;
}
