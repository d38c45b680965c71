#include "cmd/run/capture.h"

#include "cmd/run/tracees.h"
#include "lib/base/cleanup.h"

void capture_process(struct tracees *tracees, struct capture capture)
{
    CLEANUP(stopped_threads_deinit) struct stopped_threads stopped;

    stopped_threads_from_tracee(&stopped, capture.pid, capture.tid);
    if (capture.reason != CAPTURE_FINDING) {
        tracee_for(tracees, capture.pid)->state = TRACEE_REPORTED;
        ARRAY_FOR_EACH (tid, &stopped.threads)
            tracee_for(tracees, *tid)->state = TRACEE_REPORTED;
    }
    if (!capture.facts)
        capture.facts = json_object_new_object();
    tracees->hooks->process_stopped(tracees->hooks->context, &capture, &stopped);
    json_object_put(capture.facts);
}
